#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/command.hpp"
#include "client/results/reported_run.hpp"
#include "client/results/results.hpp"
#include "client/workflows/provider.hpp"
#include "client/workflows/recap.hpp"
#include "dashboards/report_page/report_page.hpp"

namespace weft::client {
namespace {

Json folder_run_to_report(const Arguments& arguments) {
  const results::Expected expected = results::expected_from(arguments, arguments.value("RUN"));
  Json run = results::read_run(*arguments.value("results"), expected);
  if (expected.spec || expected.count) {
    results::follow_gate(run);
  } else {
    run["warnings"].push_back("with no spec and no `--expect`, a job that left no result is not missed");
  }
  const auto history = arguments.value("history");
  return history ? results::against_history(std::move(run), *history) : run;
}

Json daemon_run_to_report(const Arguments& arguments) {
  for (const char* name : {"history", "expect", "commit", "param", "event"}) {
    if (arguments.has(name)) throw InputError(fmt::format("--{} goes with --results", name));
  }
  return Api::connect().run(arguments.value("RUN").value_or("last"));
}

int run_report(const Arguments& arguments) {
  const Json run = arguments.has("results") ? folder_run_to_report(arguments) : daemon_run_to_report(arguments);
  const std::string page = report_page::render(run);
  fmt::print("{}", arguments.has("summary") ? workflows::add_to_summary(page) + workflows::recap(run) : page);
  return kExitPassed;
}

}  // namespace

Command report_command() {
  std::vector<Option> options = results::results_options();
  options.insert(options.begin(), {"RUN", "", "A run's id, or `last`, which is the default. With --results: the spec"});
  options.insert(
      options.end(),
      {{"--history", "DIR", "With --results: set the failures and times against this history"},
       {"--summary", "", "In a workflow: put the page in the step's summary, and print a recap of the failures"}});
  return {"report",
          "Print a run as one page of Markdown: its failures, matrix and times",
          options,
          {"weft report 12 > report.md", "weft report --results results --history history",
           "weft report \"$RUN\" --summary"},
          run_report};
}

}  // namespace weft::client
