#include "daemon/runs/reuse.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemon/base/pause.hpp"
#include "daemon/runs/cache_access.hpp"
#include "daemon/store/artifacts.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/keyed_results.hpp"
#include "matrix/planning/reuse_key.hpp"

namespace weft::daemon {
namespace {

// Trust is as for the compile store: a result lies on the shelf that its run writes to.
std::optional<KeyedResult> newest_readable(Database& database, const CacheScope& scope,
                                           std::vector<KeyedResult> results) {
  for (KeyedResult& result : results) {
    const CacheScope theirs = scope_of(cache_user_of(database, result.run));
    if (theirs.owner == scope.owner && std::ranges::count(scope.shelves, theirs.shelves[0]) > 0)
      return std::move(result);
  }
  return std::nullopt;
}

std::optional<KeyedResult> result_for(Database& database, const CacheScope& scope, const KeyParts& parts) {
  return newest_readable(database, scope, results_with_key(database, matrix::key_of(parts)));
}

/// Empty where an earlier result may be looked for.
std::string bar_to_reuse(const matrix::PlannedJob& job, const PoolConfig* pool) {
  if (job.work->reuse.contains("cold")) return "it is built cold";
  if (pool == nullptr || pool->agentless) return "its pool has no agent, which would tell what it was built from";
  return display_text(matrix::seen_for(job).problem);
}

class Forecaster {
 public:
  Forecaster(Database& database, const Config& config, const CacheUser& user, const matrix::Plan& plan)
      : database_(database), config_(config), scope_(scope_of(user)), plan_(plan) {}

  /// Ask for a job after those that it needs.
  matrix::ReuseForecast forecast(uint32_t index) {
    const matrix::PlannedJob& job = plan_.jobs[index];
    const PoolConfig* pool = config_.find_pool(job.pool);
    if (const std::string bar = bar_to_reuse(job, pool); !bar.empty()) return {0, "runs: " + bar};
    KeyParts parts = matrix::key_parts({plan_.name, plan_.params, job, *pool}, matrix::seen_for(job).parts);
    const std::vector<std::string> unknown = add_known_inputs(job, parts);
    if (const auto result = unknown.empty() ? result_for(database_, scope_, parts) : std::nullopt) {
      if (!result->passed) return {0, fmt::format("runs: it failed in run {}, with nothing changed", result->run)};
      originals_[index] = result->attempt;
      return {result->attempt.job, fmt::format("reused from run {}", result->run)};
    }
    auto last = newest_readable(database_, scope_, results_of_jobs_named(database_, job.name));
    if (!last) return {0, "runs: there is no earlier result"};
    for (const std::string& need : unknown) last->parts.erase(matrix::input_part(need));
    const std::string changed = matrix::describe_difference(last->parts, parts);
    if (!changed.empty() || unknown.empty())
      return {0, fmt::format("runs: changed since run {}: {}", last->run, changed)};
    return {0, fmt::format("runs, unless {} makes the same artifacts again", unknown[0])};
  }

 private:
  /// Returns the needs whose artifacts are still to be made.
  std::vector<std::string> add_known_inputs(const matrix::PlannedJob& job, KeyParts& parts) {
    std::vector<std::string> unknown;
    for (const uint32_t set : job.needs) {
      for (const uint32_t index : plan_.need_sets[set]) {
        const matrix::PlannedJob& need = plan_.jobs[index];
        if (originals_.contains(index)) {
          matrix::add_input(parts, need.name, list_artifacts(database_, originals_.at(index)));
        } else if (!need.work->artifacts.empty()) {
          unknown.push_back(need.name);
        }
      }
    }
    return unknown;
  }

  Database& database_;
  const Config& config_;
  const CacheScope scope_;
  const matrix::Plan& plan_;
  std::map<uint32_t, AttemptKey> originals_;
};

}  // namespace

Reuser::Reuser(const Config& config, Store& store, Engine& engine, ArtifactFiles& files)
    : config_(config), store_(store), engine_(engine), files_(files) {
  engine.listen([this](const Scheduler& scheduler, const Effects&) {
    if (scheduler.awaiting_reuse().empty()) return;
    const std::lock_guard lock(mutex_);
    has_news_ = true;
    wake_.notify_one();
  });
}

std::optional<Reuser::Question> Reuser::next_question() {
  std::optional<Question> question;
  engine_.inspect([&](const Scheduler& scheduler) {
    if (scheduler.awaiting_reuse().empty()) return;
    const auto [id, index] = *scheduler.awaiting_reuse().begin();
    const Run& run = *scheduler.find_run(id);
    const Job& job = run.jobs[index];
    question = {
        id, index, {run.first_job + index, 1}, run.name, run.params, matrix::PlannedJob(job), run.needs_of(job)};
  });
  return question;
}

// Whatever goes wrong here, the job runs.
std::optional<Reused> Reuser::answer(const Question& question) try {
  const matrix::PlannedJob& job = question.job;
  const PoolConfig* pool = config_.find_pool(job.pool);
  if (!bar_to_reuse(job, pool).empty()) return std::nullopt;
  auto database = store_.read();
  KeyParts parts = matrix::key_parts({question.spec, question.params, job, *pool}, matrix::seen_for(job).parts);
  add_inputs(*database, question.needs, parts);
  const auto result = result_for(*database, scope_of(cache_user_of(*database, question.run)), parts);
  if (!result || !result->passed) return std::nullopt;
  Reused reused{result->attempt, list_artifacts(*database, result->attempt), {{"log_bytes", 0}, {"log_exact", true}}};
  if (files_of_attempt(*database, result->attempt).expired) return std::nullopt;
  database.reset();
  reused.details["reused"] = {{"run", result->run}, {"attempt", result->attempt.attempt}, {"seconds", result->seconds}};
  if (!result->check.is_null()) reused.details["check"] = result->check;
  files_.share(result->attempt, question.attempt, reused.artifacts);
  return reused;
} catch (const std::exception& error) {
  spdlog::warn("job {} is not reused: {}", question.attempt.job, display_text(error.what()));
  return std::nullopt;
}

void Reuser::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      if (const auto question = next_question()) {
        const std::optional<Reused> reused = answer(*question);
        bool taken = false;
        engine_.apply(
            [&](Scheduler& scheduler) { taken = scheduler.settle_reuse(question->run, question->index, reused); });
        if (reused && !taken) files_.remove(question->attempt);
        continue;
      }
      std::unique_lock lock(mutex_);
      wake_.wait(lock, stop, [&] { return std::exchange(has_news_, false); });
    } catch (const std::exception& error) {
      spdlog::error("cannot look for results to reuse: {}", error.what());
      pause_unless_stopped(stop, std::chrono::seconds(2));
    }
  }
}

void forecast_reuse(Database& database, const Config& config, const CacheUser& user, matrix::Plan& plan) {
  const auto reuses = [](const matrix::PlannedJob& job) { return !job.work->reuse.is_null(); };
  if (std::ranges::none_of(plan.jobs, reuses)) return;
  Forecaster forecaster(database, config, user, plan);
  for (const uint32_t index : matrix::needs_first(plan)) {
    if (reuses(plan.jobs[index])) plan.reuse[index] = forecaster.forecast(index);
  }
}

}  // namespace weft::daemon
