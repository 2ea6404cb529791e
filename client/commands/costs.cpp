#include <fmt/format.h>

#include <algorithm>

#include "client/api/api.hpp"
#include "client/costs/cost_files.hpp"
#include "client/costs/cost_text.hpp"
#include "client/costs/report_options.hpp"
#include "client/job_argument.hpp"
#include "common/text.hpp"
#include "dashboards/reports/cost_report.hpp"
#include "dashboards/reports/misses.hpp"

namespace weft::client {
namespace {

int show_local_costs(const Arguments& arguments, const std::vector<std::string>& paths, const std::string& format,
                     size_t top) {
  const reports::BuildCosts costs = read_costs(paths);
  if (arguments.has("misses")) return show_report(arguments, reports::miss_report(costs.edges), print_misses);
  if (format.empty()) return show_report(arguments, reports::cost_report(costs, top), print_costs);
  write_bytes(stdout, format == "csv" ? reports::costs_csv(costs) : reports::costs_trace(costs));
  return kExitPassed;
}

int64_t slowest_job_of(Api& api, const std::string& name) {
  const Json run = api.run(name);
  const Json& jobs = run.at("jobs");
  if (jobs.empty()) throw InputError("the run has no jobs; name a job, or a folder with --costs");
  const Json& job = *std::max_element(jobs.begin(), jobs.end(), [](const Json& a, const Json& b) {
    return member_or(a, "seconds", 0.0) < member_or(b, "seconds", 0.0);
  });
  notice(fmt::format("this is {}, the slowest job of run {}", quote(job.at("name").get<std::string>()),
                     run.at("id").get<int64_t>()));
  return job.at("id").get<int64_t>();
}

int run_costs(const Arguments& arguments) {
  std::string format = arguments.value("format").value_or("");
  if (format == "perfetto") format = "trace";
  if (!format.empty() && format != "csv" && format != "trace") {
    throw InputError(fmt::format("--format {}: {}", quote(format), suggest(format, {"csv", "trace"})));
  }
  if (!format.empty() && arguments.has("misses")) throw InputError("give --misses or --format, not both");
  const auto top = static_cast<size_t>(arguments.number("top").value_or(10));
  const auto job = arguments.value("JOB");
  std::vector<std::string> paths = arguments.values("costs");
  const auto run = arguments.value("run");
  if (run && (job || !paths.empty())) throw InputError("--run stands in place of a job or --costs; give one of them");
  std::error_code error;
  if (job && !parse_integer(*job) && fs::exists(*job, error)) {
    paths.push_back(*job);
  } else if (job && !paths.empty()) {
    throw InputError("give a job or --costs, not both");
  } else if (const std::string folder = environment("WEFT_COSTS").value_or("");
             !job && !run && paths.empty() && !folder.empty()) {
    paths.push_back(folder);
  }
  if (!paths.empty()) return show_local_costs(arguments, paths, format, top);

  Api api = Api::connect();
  Values query = given_options(arguments, {"attempt"});
  const int64_t id =
      job ? job_argument(api, *job, "--run {}").at("id").get<int64_t>() : slowest_job_of(api, run.value_or("last"));
  if (arguments.has("misses"))
    return show_report(arguments, api.get(fmt::format("/jobs/{}/misses{}", id, query_string(query))), print_misses);
  query.emplace_back(format.empty() ? "limit" : "format", format.empty() ? std::to_string(top) : format);
  const std::string path = fmt::format("/jobs/{}/costs{}", id, query_string(query));
  if (format.empty()) return show_report(arguments, api.get(path), print_costs);
  write_bytes(stdout, api.send({"GET", path}).body);
  return kExitPassed;
}

}  // namespace

Command costs_command() {
  return {"costs",
          "List a build's slowest and hungriest files and tests",
          {{"JOB", "", "Its id or RUN/NAME, or a path (default: WEFT_COSTS, else the last run's slowest job)"},
           {"--costs", "PATH", "A WEFT_COSTS or build folder, a .ninja_log or a test report; needs no daemon", true},
           {"--run", "RUN", "The slowest job of this run"},
           {"--attempt", "N", "Default: the newest"},
           {"--top", "N", "Rows in each list (default 10)"},
           {"--misses", "", "Say why compiles were not in the compile store"},
           {"--format", "csv|trace", "Write everything, as CSV or as a trace for ui.perfetto.dev"},
           {"--json", "", "Print the lists as JSON"}},
          {"weft costs last/build-linux-64", "weft costs --costs build/.ninja_log --format trace > trace.json"},
          run_costs};
}

}  // namespace weft::client
