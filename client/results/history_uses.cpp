// What the planner and the reports take of a history, as daemon/store/history.cpp and observations.cpp do of the store.
#include <algorithm>
#include <map>

#include "client/results/history.hpp"
#include "client/results/history_run.hpp"

namespace weft::client::results {
namespace {

constexpr size_t kMostPastAttempts = 20;

template <typename T>
std::optional<T> optional_member(const Json& object, const char* name) {
  return object.contains(name) ? std::optional(object[name].get<T>()) : std::nullopt;
}

void read_attempt(const Json& attempt, reports::Observation& one) {
  one.state = parse_state(attempt.at("state").get<std::string>());
  if (const auto cause = optional_member<std::string>(attempt, "cause")) one.cause = parse_cause(*cause);
  one.rescued = member_or(attempt, "rescued", false);
  one.seconds = member_or(attempt, "seconds", 0.0);
  one.setup_seconds = member_or(attempt, "setup_seconds", 0.0);
  for (const Json& step : member_or(attempt, "steps", Json::array()))
    one.steps.push_back({step.at("name").get<std::string>(), step.at("seconds").get<double>()});
  one.cpu_seconds = optional_member<double>(attempt, "cpu_seconds");
  one.peak_memory_bytes = optional_member<int64_t>(attempt, "peak_memory_bytes");
  one.artifact_bytes = optional_member<int64_t>(attempt, "artifact_bytes");
  if (attempt.contains("costs")) one.costs = reports::summary_from_json(attempt["costs"]);
  one.runner = resources_from_json(member_or(attempt, "runner", Json::object()));
}

bool is_clean_attempt(const Json& attempt) { return attempt.at("state") == "passed" && !attempt.contains("rescued"); }

void add_past_attempt(matrix::PastJob& past, const Json& attempt) {
  // A job must fit its cap also when the store has nothing to give.
  if (attempt.contains("warm") || past.seconds.size() == kMostPastAttempts) return;
  const double seconds = member_or(attempt, "seconds", 0.0);
  if (is_clean_attempt(attempt)) {
    past.seconds.push_back(seconds);
    if (attempt.contains("setup_seconds")) past.setup_seconds.push_back(attempt["setup_seconds"]);
    past.peak_memory_bytes = std::max(past.peak_memory_bytes, member_or<int64_t>(attempt, "peak_memory_bytes", 0));
  } else if (attempt.value("cause", "") == to_string(Cause::session_cap) && past.seconds.empty() &&
             past.cut_off_seconds == 0) {
    past.cut_off_seconds = seconds;
    past.projected_seconds = member_or(attempt, "projected_seconds", 0.0);
  }
}

}  // namespace

std::vector<matrix::PastJob> past_jobs(const std::vector<Json>& runs, const std::string& spec_name) {
  std::map<std::tuple<std::string, Values, Values, std::string>, matrix::PastJob> series;
  for (const Json& run : runs) {
    if (run.at("name") != spec_name) continue;
    const Values params = values_from_json(run.at("history_params"));
    for (const Json& job : run.at("jobs")) {
      const matrix::PastJob fresh{job.at("task"), values_from_json(job.at("matrix")), params, job.at("pool")};
      matrix::PastJob& past = series.try_emplace({fresh.task, fresh.matrix, params, fresh.pool}, fresh).first->second;
      for (const Json* attempt : attempts_in_history(job)) add_past_attempt(past, *attempt);
    }
  }
  std::vector<matrix::PastJob> jobs;
  for (auto& [key, past] : series) {
    if (!past.seconds.empty() || past.cut_off_seconds > 0) jobs.push_back(std::move(past));
  }
  return jobs;
}

std::function<std::vector<matrix::PastJob>(const std::string&)> planner_history(const fs::path& folder) {
  return [folder](const std::string& spec_name) { return past_jobs(read_history(folder), spec_name); };
}

Duration usual_time(const std::vector<Json>& runs, const std::string& spec_name, const std::string& job_name) {
  matrix::PastJob past;
  for (const Json& run : runs) {
    for (const Json& job : run.at("jobs")) {
      if (run.at("name") != spec_name || job.at("name") != job_name) continue;
      for (const Json* attempt : attempts_in_history(job)) add_past_attempt(past, *attempt);
    }
  }
  std::ranges::sort(past.seconds);
  return past.seconds.empty() ? Duration(0) : from_seconds(past.seconds[past.seconds.size() / 2]);
}

std::vector<reports::Observation> observe_one(const Json& run, const std::string& param) {
  const auto repository = member_or<std::string>(run, "repository", "");
  const auto name = run.at("name").get<std::string>();
  reports::Observation common{.run = run.at("id"),
                              .spec = repository.empty() ? name : repository + " " + name,
                              .commit = member_or<std::string>(run, "commit", ""),
                              .branch = member_or<std::string>(run, "branch", ""),
                              .params = values_from_json(run.at("history_params"))};
  const Values all_params = values_from_json(run.at("params"));
  if (const std::string* value = find_value(all_params, param); value && !find_value(common.params, param))
    common.params.emplace_back(param, *value);

  std::vector<reports::Observation> observations;
  for (const Json& job : run.at("jobs")) {
    ++common.job;
    common.name = job.at("name");
    common.task = job.at("task");
    common.pool = job.at("pool");
    common.matrix = values_from_json(job.at("matrix"));
    const auto attempts = attempts_in_history(job);
    common.attempt = static_cast<int>(attempts.size());
    for (const Json* attempt : attempts) {
      // Only its costs would tell a comparison that it was warm.
      if (!attempt->contains("warm") || attempt->contains("costs"))
        read_attempt(*attempt, observations.emplace_back(common));
      --common.attempt;
    }
  }
  return observations;
}

std::vector<reports::Observation> observe(const std::vector<Json>& runs, const std::string& param) {
  std::vector<reports::Observation> observations;
  for (const Json& run : runs) std::ranges::move(observe_one(run, param), std::back_inserter(observations));
  return observations;
}

}  // namespace weft::client::results
