#include "daemon/engine/engine.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "daemon/base/pause.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/sessions.hpp"

namespace weft::daemon {
namespace {

constexpr Duration kTickEvery(200);
// A tick this late means that the daemon was frozen, or waited for its database.
constexpr Duration kAbsence = std::chrono::seconds(1);

Duration steady_clock_now() {
  return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

// What only mirrors a runner's own state can be found again, so it need not wait for the disk.
Store::Sync sync_needed(const Scheduler& scheduler, const Effects& effects) {
  const bool dispatches = std::ranges::any_of(effects.actions, [&](const Effects::Action& action) {
    const PoolConfig* pool = scheduler.find_pool(scheduler.find_session(action.session)->pool);
    return action.kind == Effects::Action::Kind::start && !pool->abilities().on_daemon_machine;
  });
  return dispatches || !effects.runs.empty() ? Store::Sync::now : Store::Sync::later;
}

std::vector<JobFeed::Entry> changed_jobs(const Scheduler& scheduler, const Effects& effects) {
  std::vector<JobFeed::Entry> jobs;
  jobs.reserve(effects.jobs.size());
  for (const auto& [run, index] : effects.jobs) jobs.push_back({run, scheduler.find_run(run)->first_job + index});
  return jobs;
}

std::vector<RunId> superseded_runs(Database& database, const Run& run, const RunFacts& facts) {
  std::vector<RunId> ids;
  if (facts.pull_request == 0) return ids;
  for (const RunRecord& other : runs_of_pull_request(database, run.repository, facts.pull_request)) {
    if (other.name != run.name) continue;
    // The provider's re-run button sends an old commit again, and that replaces no run which came after its first.
    if (lower(other.commit) == lower(run.source.commit)) break;
    // An outsider may claim any pull request, so an untrusted run replaces only its own author's.
    const bool may_replace = run.trusted || (!other.trusted && other.author == facts.author);
    if (may_replace && !has_ended(other.state)) ids.push_back(other.id);
  }
  return ids;
}

}  // namespace

Engine::Engine(std::vector<PoolConfig> pools, RetryPolicy retries, Store& store, LogStore& logs, Changes& changes)
    : pools_(std::move(pools)), retries_(retries), store_(store), logs_(logs), changes_(changes), roster_(pools_) {
  set_clock();
}

Engine::~Engine() { stop(); }

// Time follows the steady clock while anything runs, so a step of the wall clock ends no session early.
void Engine::set_clock() { clock_offset_ms_ = (wall_clock().time_since_epoch() - steady_clock_now()).count(); }
Time Engine::now() const { return Time(steady_clock_now() + Duration(clock_offset_ms_)); }

void Engine::listen(Listener listener) { listeners_.push_back(std::move(listener)); }

void Engine::start() {
  inspect([](const Scheduler&) {});
  ticker_ = std::jthread([this](const std::stop_token& stop) { keep_time(stop); });
}

void Engine::stop() { ticker_ = {}; }

void Engine::keep_time(const std::stop_token& stop) {
  Duration pause(0);
  while (pause_unless_stopped(stop, pause)) {
    std::string failure;
    try {
      apply([this](Scheduler& scheduler) { tick(scheduler); });
      // Locked, so that no leg is summed up between the taking and the storing.
      inspect([this](const Scheduler&) { store_samples(); });
    } catch (const std::exception& error) {
      spdlog::error("cannot schedule: {}", error.what());
      failure = error.what();
    }
    pause = failure.empty() ? kTickEvery : std::chrono::seconds(2);
    const std::lock_guard lock(failure_mutex_);
    failure_ = std::move(failure);
  }
}

std::string Engine::failure() {
  const std::lock_guard lock(failure_mutex_);
  return failure_;
}

void Engine::tick(Scheduler& scheduler) {
  const Duration ticked_at = steady_clock_now();
  const Duration since_last = ticked_at - ticked_at_.value_or(ticked_at);
  ticked_at_ = ticked_at;
  if (since_last > kAbsence) scheduler.excuse(since_last);
  for (const auto& [session, at] : roster_.take_heard()) scheduler.heard(session, at);
  scheduler.tick();
}

// What merely mirrors a runner is neither worth waiting for the disk, nor worth keeping when it cannot be written.
void Engine::store_samples() {
  const auto samples = roster_.take_samples();
  const auto compiles = roster_.take_stored_compiles();
  if (samples.empty() && compiles.empty()) return;
  store_.write(
      [&](Database& database) {
        insert_samples(database, samples);
        count_stored_compiles(database, compiles);
      },
      Store::Sync::later);
}

void Engine::resume() {
  if (scheduler_) return;
  const auto database = store_.read();
  Scheduler scheduler(pools_, retries_, random_hex(6), last_session_id(*database));
  scheduler.set_time(now());
  load_active_runs(*database, scheduler);
  // For all we know, the last daemon stopped long ago.
  if (!scheduler.sessions().empty()) scheduler.excuse(std::chrono::hours(1));
  roster_.reset(scheduler);
  scheduler_.emplace(std::move(scheduler));
}

void Engine::apply_locked(const Event& event) {
  resume();
  if (scheduler_->idle()) set_clock();
  scheduler_->set_time(now());
  try {
    event(*scheduler_);
  } catch (...) {
    commit();  // a refused event may still have loaded its run, which this drops again
    throw;
  }
  commit();
}

// No agent says how long these logs are, and without that one which is cut later would pass for whole.
void Engine::close_lost_logs(Effects& effects) {
  for (auto& attempt : effects.attempts) {
    if (!attempt.report || attempt.session == 0 || attempt.report->details.contains("log_bytes")) continue;
    const AttemptKey key{scheduler_->find_run(attempt.run)->first_job + attempt.job, attempt.number};
    try {
      attempt.report->details["log_bytes"] = logs_.extent(key).size;
    } catch (const std::exception&) {
      attempt.report->details["log_exact"] = false;
    }
  }
}

void Engine::commit() {
  Effects effects = scheduler_->settle();
  if (effects.empty()) return;
  close_lost_logs(effects);
  feed_.set_storing(changed_jobs(*scheduler_, effects));
  try {
    store_.write(
        [&](Database& database) {
          // A lost attempt's peak memory is taken from its samples, so they go first.
          insert_samples(database, roster_.take_samples());
          count_stored_compiles(database, roster_.take_stored_compiles());
          save_effects(database, *scheduler_, effects);
        },
        sync_needed(*scheduler_, effects));
  } catch (...) {
    scheduler_.reset();
    throw;
  }
  announce(effects);
  scheduler_->forget_ended(effects);
}

void Engine::announce(const Effects& effects) {
  roster_.update(*scheduler_, effects);
  for (const auto& listener : listeners_) listener(*scheduler_, effects);
  for (const auto& [run, job] : changed_jobs(*scheduler_, effects)) {
    feed_.set_progress(job, nullptr);
    feed_.touch(run, job);
    changes_.notify(job_topic(job));
    changes_.notify(log_topic(job));
  }
  feed_.set_storing({});
  for (const auto& action : effects.actions) changes_.notify(session_topic(action.session));
  for (const RunId id : effects.runs) changes_.notify(run_topic(id));
  for (const RunId id : effects.moved_runs) {
    spdlog::info("run {} is {}", id, to_string(scheduler_->find_run(id)->state));
    changes_.notify(run_state_topic(id));
  }
}

void Engine::apply(const Event& event) {
  const std::lock_guard lock(mutex_);
  apply_locked(event);
}

bool Engine::apply_to_run(RunId id, const Event& event) {
  bool found = true;
  apply([&](Scheduler& scheduler) {
    if (scheduler.find_run(id) == nullptr) {
      auto run = load_run(*store_.read(), id);
      found = run.has_value();
      if (!found) return;
      scheduler.add_run(std::move(*run));
    }
    event(scheduler);
  });
  return found;
}

void Engine::inspect(const std::function<void(const Scheduler&)>& look) {
  const std::lock_guard lock(mutex_);
  resume();
  look(*scheduler_);
}

Engine::Submitted Engine::submit(Run run, const RunFacts& facts) {
  Submitted submitted{};
  const auto event = [&](Scheduler& scheduler) {
    std::vector<RunId> older;
    run.retries_left = scheduler.retry_budget(run.jobs.size());
    store_.write([&](Database& database) {
      if (const auto known = facts.unique_key ? find_keyed_run(database, *facts.unique_key) : std::nullopt) {
        submitted = {known->id, true};
        return;
      }
      older = superseded_runs(database, run, facts);
      insert_run(database, run, facts, now());
    });
    if (submitted.repeated) return;
    submitted.id = run.id;
    spdlog::info("run {} of {}: {}", run.id, quote(run.name), counted(run.jobs.size(), "job"));
    for (const RunId id : older)
      scheduler.cancel(id, fmt::format("run {} has a newer commit of the pull request", run.id));
    scheduler.add_run(std::move(run));
  };
  try {
    apply(event);
  } catch (const StoreError& error) {
    // The run itself is stored and will start, so the caller must not think it refused.
    if (submitted.id == 0) throw;
    spdlog::error("run {} cannot start yet: {}", submitted.id, error.what());
  }
  return submitted;
}

}  // namespace weft::daemon
