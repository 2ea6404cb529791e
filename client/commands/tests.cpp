#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/api/named_run.hpp"
#include "client/costs/report_options.hpp"
#include "client/display/test_text.hpp"
#include "client/results/history_reports.hpp"

namespace weft::client {
namespace {

int run_tests(const Arguments& arguments) {
  const int64_t most = std::min<int64_t>(arguments.number("limit").value_or(10), 1000);
  if (arguments.has("history"))
    return show_report(arguments, results::report_tests_in_history(arguments, most), print_tests);
  Values query{{"limit", std::to_string(most)}};
  if (const auto part = arguments.value("match")) query.emplace_back("q", *part);
  Api api = Api::connect();
  const int64_t run =
      named_run(api, arguments.value("RUN").value_or("last"), given_options(arguments, {"repository", "name"}));
  return show_report(arguments, api.get(fmt::format("/runs/{}/tests{}", run, query_string(query))), print_tests);
}

}  // namespace

Command tests_command() {
  return {"tests",
          "List a run's failed, flaky and slow tests, across its jobs",
          {{"RUN", "", "A run's id, a branch for its newest run, or `last`, which is the default"},
           {"--match", "TEXT", "Only tests with this in their names"},
           {"--limit", "N", "The most tests in each list; default 10"},
           {"--history", "DIR", "Read this folder of `weft gate`, and ask no daemon"},
           {"--name", "SPEC", "Only runs of the spec with this name"},
           {"--repository", "OWNER/NAME", "Only runs of this repository"},
           {"--json", "", "Print JSON"}},
          {"weft tests", "weft tests main --match gemm"},
          run_tests};
}

}  // namespace weft::client
