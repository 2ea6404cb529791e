#include "client/results/trials.hpp"

#include <algorithm>
#include <map>

#include "client/results/history.hpp"
#include "client/results/history_run.hpp"
#include "client/results/results.hpp"
#include "common/crypto.hpp"
#include "dashboards/reports/standing/packed_tests.hpp"
#include "dashboards/reports/standing/standing.hpp"
#include "dashboards/reports/standing/test_history.hpp"
#include "dashboards/reports/standing/verdicts.hpp"

namespace weft::client::results {
namespace {

bool has_verdict(const Json& attempt) { return attempt.at("state") == "passed" || attempt.at("state") == "failed"; }

reports::Trial trial_of(const Json& run, const Json& job, const Json& attempt) {
  return {.run = member_or<int64_t>(run, "id", 0),
          .commit = member_or<std::string>(run, "commit", ""),
          .edits = edits_of(run),
          .branch = member_or<std::string>(run, "branch", ""),
          .pull_request = member_or<int64_t>(run, "pull_request", 0),
          .pool = job.at("pool").get<std::string>(),
          .packages = member_or<std::string>(attempt, "packages", ""),
          .passed = attempt.at("state") == "passed",
          .cause = parse_cause(member_or<std::string>(attempt, "cause", "unknown")),
          .evidence = member_or<std::string>(attempt, "evidence", ""),
          .failed_tests = reports::names_in(member_or(attempt, "failed_tests", Json())),
          .tests = member_or<std::string>(attempt, "tests", "")};
}

/// By job, oldest first, from the runs with the spec and parameters of `like`.
std::map<std::string, reports::Trials> trials_by_job(const std::vector<Json>& runs, const Json& like) {
  std::map<std::string, reports::Trials> trials;
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    if (run->at("name") != like.at("name") || run->at("history_params") != like.at("history_params")) continue;
    for (const Json& job : run->at("jobs"))
      std::ranges::move(trials_of_job(*run, job), std::back_inserter(trials[job.at("name").get<std::string>()]));
  }
  return trials;
}

std::vector<reports::JobVerdict> verdicts_of(const Json& run) {
  std::vector<reports::JobVerdict> verdicts;
  for (const Json& job : run.at("jobs")) {
    if (has_verdict(job)) verdicts.push_back({job.at("name").get<std::string>(), trial_of(run, job, job)});
  }
  return verdicts;
}

}  // namespace

std::string packed_tests_of(const Json& attempt, size_t most_bytes) {
  std::vector<reports::TestTime> tests;
  for (const Json& test : read_tests(attempt)) tests.push_back(reports::test_from_json(test));
  return reports::pack_tests(std::move(tests), most_bytes);
}

std::string packages_digest(const Json& inventory) {
  return inventory.empty() ? "" : sha256_hex(dump_json(inventory)).substr(0, 8);
}

std::string edits_of(const Json& run) {
  const Json revision = member_or(run, "revision", Json::object());
  return member_or(run, "edits", member_or<std::string>(revision, "changes", ""));
}

reports::Trials trials_of_job(const Json& run, const Json& job) {
  reports::Trials trials;
  for (const Json* attempt : attempts_in_history(job)) {
    if (has_verdict(*attempt)) trials.push_back(trial_of(run, job, *attempt));
  }
  std::ranges::reverse(trials);
  return trials;
}

void add_standing(Json& run, const std::vector<Json>& earlier, const fs::path& history) {
  auto trials = trials_by_job(earlier, run);
  for (const Json& pass : read_last_passes(history, run.at("name").get<std::string>())) {
    for (reports::Trial& trial : trials[pass.at("name").get<std::string>()]) {
      if (trial.passed && pass.value("run", Json()) == trial.run)
        trial.inventory = [inventory = pass.value("inventory", Json())] { return inventory; };
    }
  }
  for (Json& job : run.at("jobs")) {
    if (job.at("state") != "failed" || !job.at("problem").is_null()) continue;
    reports::Trials& past = trials[job.at("name").get<std::string>()];
    for (const Json& attempt : job.at("attempts")) {
      if (!has_verdict(attempt)) continue;
      reports::Trial& own = past.emplace_back(trial_of(run, job, attempt));
      // The provider's number for this run could be taken for one of the folder's.
      own.run = earlier.empty() ? 1 : earlier[0].at("id").get<int64_t>() + 1;
      own.inventory = [inventory = attempt.value("inventory", Json())] { return inventory; };
    }
    const reports::Trial failure = std::move(past.back());
    past.pop_back();
    job.update(reports::judge_standing(failure, member_or<std::string>(run, "base_branch", ""), past));
  }
}

Json tests_in_history(const std::vector<Json>& runs, std::string_view part, size_t most) {
  auto trials = trials_by_job(runs, runs[0]);
  reports::TestHistory history(part);
  int64_t id = 0;
  for (const Json& job : runs[0].at("jobs")) {
    if (!has_verdict(job)) continue;
    const auto name = job.at("name").get<std::string>();
    reports::Trials& own = trials[name];
    own.erase(own.begin(), own.end() - std::min<ptrdiff_t>(std::ssize(own), reports::kTestHistoryLength));
    history.add({++id, name, job.at("task").get<std::string>(), values_from_json(job.at("matrix"))}, own);
  }
  Json report{{"run", runs[0].at("id")}};
  report.update(history.report(most));
  return report;
}

Json verdicts_in_history(const Json& before, const Json& after) {
  return reports::compare_verdicts(verdicts_of(before), verdicts_of(after));
}

}  // namespace weft::client::results
