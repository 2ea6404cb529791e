#include "daemon/store/observations.hpp"

#include <algorithm>
#include <set>

#include "daemon/store/revisions.hpp"
#include "daemon/store/sessions.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kMostObservations = 20'000;
constexpr int kMostRunsObserved = 1000;

constexpr std::string_view kObservedAttempts = R"(
  SELECT j.id, a.number, j.name, j.task, j.matrix, a.pool, a.state, a.cause, a.rescued, a.seconds, a.setup_seconds,
         a.cpu_seconds, a.peak_memory_bytes, (a.started_at - a.queued_at) / 1000.0 AS queue_seconds,
         a.details -> '$.steps' AS steps, b.summary,
         coalesce((SELECT sum(size) FROM artifacts f WHERE (f.job, f.attempt) = (a.job, a.number)), a.expired_bytes)
           AS artifact_bytes,
         a.session, s.runner, (s.joined_at - coalesce(s.started_at, s.joined_at)) / 1000.0 AS boot_seconds
  FROM jobs j JOIN attempts a ON a.job = j.id LEFT JOIN sessions s ON s.id = a.session
  LEFT JOIN builds b ON (b.job, b.attempt) = (a.job, a.number)
  WHERE j.run = ? AND a.ended_at IS NOT NULL AND a.code < ? AND a.reused_job IS NULL ORDER BY a.started_at)";

void add_pool_facts(const PoolConfig& pool, reports::Observation& one) {
  one.runner = runner_size(pool, one.runner);
  if (pool.cap) one.cap_seconds = to_seconds(*pool.cap);
}

// `details` is stored as its sender wrote it.
std::vector<reports::StepTime> step_times(const Json& steps) {
  std::vector<reports::StepTime> times;
  for (const Json& step : steps) {
    if (!step.is_object() || !step.value("name", Json()).is_string() || !step.value("seconds", Json()).is_number())
      continue;
    times.push_back({step["name"].get<std::string>(), step["seconds"].get<double>()});
  }
  return times;
}

void read_observed(const Rows& row, reports::Observation& one) {
  one.job = row.integer("id");
  one.attempt = static_cast<int>(row.integer("number"));
  one.name = row.text("name");
  one.task = row.text("task");
  one.matrix = row.values("matrix");
  one.pool = row.text("pool");
  one.state = row.state("state");
  one.cause = row.cause("cause");
  one.rescued = row.boolean("rescued");
  one.seconds = row.real("seconds");
  one.setup_seconds = row.real("setup_seconds");
  one.cpu_seconds = row.optional_real("cpu_seconds");
  one.peak_memory_bytes = row.optional_integer("peak_memory_bytes");
  one.queue_seconds = std::max(0.0, row.real("queue_seconds"));
  one.steps = row.decoded("steps", step_times);
  if (!row.is_null("summary")) one.costs = row.decoded("summary", reports::summary_from_json);
  one.artifact_bytes = row.optional_integer("artifact_bytes");
  one.session = row.integer("session");
  if (const auto runner = row.decoded("runner", runner_from_json)) {
    one.runner = {runner->resources.cpus, runner->resources.memory};
  }
}

}  // namespace

Resources runner_size(const PoolConfig& pool, Resources machine) {
  if (pool.runner.cpus > 0) machine.cpus = pool.runner.cpus;
  if (pool.runner.memory > 0) machine.memory = pool.runner.memory;
  return machine;
}

std::vector<reports::Observation> observe_run(Database& database, const Config& config, RunId run,
                                              const std::string& param) {
  Rows facts = database.query(
      "SELECT repository, name, commit_id, branch, pull_request, history_params, params FROM runs WHERE id = ?", run);
  if (!facts.next()) return {};
  const std::string repository = facts.text("repository");
  reports::Observation common{.run = run,
                              .spec = repository.empty() ? facts.text("name") : repository + " " + facts.text("name"),
                              .commit = facts.text("commit_id"),
                              .branch = facts.text("branch"),
                              .pull_request = facts.integer("pull_request"),
                              .params = facts.values("history_params")};
  const Values all_params = facts.values("params");
  if (const std::string* value = find_value(all_params, param); value && !find_value(common.params, param)) {
    common.params.emplace_back(param, *value);
  }

  std::vector<reports::Observation> observations;
  std::set<SessionId> sessions;
  for (Rows row = database.query(kObservedAttempts, run, static_cast<int>(Code::edited)); row.next();) {
    reports::Observation& one = observations.emplace_back(common);
    read_observed(row, one);
    if (const PoolConfig* pool = config.find_pool(one.pool)) add_pool_facts(*pool, one);
    if (sessions.insert(one.session).second) one.boot_seconds = std::max(0.0, row.real("boot_seconds"));
    one.queue_seconds = std::max(0.0, one.queue_seconds - one.boot_seconds);
  }
  std::ranges::reverse(observations);
  return observations;
}

std::vector<reports::Observation> observe_history(Database& database, const Config& config, const RunScope& scope,
                                                  const std::string& param) {
  // By time and not by id, since an import adds old runs late.
  Rows runs = database.query(
      "SELECT id FROM runs WHERE trusted AND ?1 IN ('', repository) AND ?2 IN ('', name) "
      "ORDER BY created_at DESC, id DESC LIMIT ?3",
      scope.repository, scope.name, kMostRunsObserved);
  std::vector<reports::Observation> observations;
  while (observations.size() < kMostObservations && runs.next()) {
    std::ranges::move(observe_run(database, config, runs.integer("id"), param), std::back_inserter(observations));
  }
  return observations;
}

}  // namespace weft::daemon
