#include "client/results/history_reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/results/history.hpp"
#include "client/results/trials.hpp"
#include "common/text.hpp"
#include "dashboards/reports/comparison.hpp"
#include "dashboards/reports/overhead.hpp"
#include "dashboards/reports/parallel.hpp"

namespace weft::client::results {
namespace {

/// Never none.
std::vector<Json> runs_in_scope(const Arguments& arguments) {
  const std::string folder = *arguments.value("history");
  std::vector<Json> runs = read_history(folder);
  for (const char* name : {"name", "repository"}) {
    if (const auto wanted = arguments.value(name))
      std::erase_if(runs, [&](const Json& run) { return run.value(name, Json()) != *wanted; });
  }
  if (!runs.empty()) return runs;
  throw InputError({"--history"}, quote(folder) + " holds no such run; `weft gate --results DIR --history` adds them");
}

const Json& run_called(const std::vector<Json>& runs, const std::string& word) {
  for (const Json& run : runs) {
    if (word == "last" || word == dump_json(run.at("id")) || run.value("branch", Json()) == word) return run;
  }
  throw InputError(
      fmt::format("the history has no run {}; its newest is {}", quote(word), dump_json(runs[0].at("id"))));
}

}  // namespace

Json advise_from_history(const Arguments& arguments, const std::string& topic) {
  std::vector<Json> runs = runs_in_scope(arguments);
  if (topic == "lto") {
    const std::string key = arguments.value("key").value_or("");
    return reports::advise_lto(observe(runs, key.empty() ? "lto" : key), {key}, arguments.value("group").value_or(""));
  }
  const Json run = run_called(runs, arguments.value("run").value_or("last"));
  std::vector<reports::Observation> attempts = observe_one(run);
  Json advice{{"run", run.at("id")}};
  if (topic == "parallel") {
    std::set<int64_t> jobs;
    std::erase_if(attempts, [&](const reports::Observation& one) { return !jobs.insert(one.job).second; });
    advice.update(reports::advise_parallel(attempts));
  } else {
    std::erase_if(runs, [&](const Json& other) { return other.at("name") != run.at("name"); });
    advice.update(reports::advise_overhead(attempts, observe(runs)));
  }
  return advice;
}

Json compare_values_in_history(const Arguments& arguments, const Values& contrast) {
  const auto asked = [&](const char* name) {
    const std::string* value = find_value(contrast, name);
    return value == nullptr ? "" : *value;
  };
  return reports::compare(observe(runs_in_scope(arguments), asked("by")), {asked("by"), asked("a"), asked("b")},
                          arguments.value("group").value_or(""));
}

Json compare_runs_in_history(const Arguments& arguments, const std::string& a, const std::string& b) {
  const std::vector<Json> runs = runs_in_scope(arguments);
  const std::vector<Json> both{run_called(runs, a), run_called(runs, b)};
  Json comparison = reports::compare(observe(both), {"run", dump_json(both[0].at("id")), dump_json(both[1].at("id"))},
                                     arguments.value("group").value_or(""));
  comparison.update(verdicts_in_history(both[0], both[1]));
  return comparison;
}

Json report_tests_in_history(const Arguments& arguments, size_t most) {
  std::vector<Json> runs = runs_in_scope(arguments);
  const Json id = run_called(runs, arguments.value("RUN").value_or("last")).at("id");
  std::erase_if(runs, [&](const Json& run) { return run.at("id") > id; });
  return tests_in_history(runs, arguments.value("match").value_or(""), most);
}

}  // namespace weft::client::results
