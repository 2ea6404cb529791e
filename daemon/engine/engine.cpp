#include "daemon/engine/engine.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::daemon {
namespace {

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

std::vector<RunId> superseded_runs(Database& database, const Run& run, const RunFacts& facts) {
  std::vector<RunId> ids;
  if (facts.pull_request == 0) return ids;
  // An outsider may claim any pull request, so an untrusted run replaces only its own author's.
  // The provider's re-run button sends an old commit again, and that replaces no run which came after its first.
  Rows row = database.query(
      "WITH same AS (SELECT id, state, trusted, author, commit_id = ?4 COLLATE NOCASE AS this_commit FROM runs "
      "WHERE repository = ?1 COLLATE NOCASE AND name = ?2 AND pull_request = ?3 AND origin = 'weft') "
      "SELECT id FROM same WHERE state IN ('held', 'queued', 'running') AND NOT this_commit "
      "AND (?5 OR (NOT trusted AND author = ?6)) AND coalesce(id < (SELECT min(id) FROM same WHERE this_commit), 1)",
      run.repository, run.name, facts.pull_request, run.source.commit, run.trusted, facts.author);
  while (row.next()) ids.push_back(row.integer(0));
  return ids;
}

}  // namespace

Engine::Engine(std::vector<PoolConfig> pools, RetryPolicy retries, Store& store, Changes& changes)
    : pools_(std::move(pools)), retries_(retries), store_(store), changes_(changes) {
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
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  Duration pause(0);
  while (!never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
    pause = Duration(200);
    try {
      apply([](Scheduler& scheduler) { scheduler.tick(); });
    } catch (const std::exception& error) {
      spdlog::error("cannot schedule: {}", error.what());
      pause = std::chrono::seconds(2);
    }
  }
}

void Engine::resume() {
  if (scheduler_) return;
  const auto database = store_.read();
  Scheduler scheduler(pools_, retries_, random_hex(6),
                      database->integer("SELECT seq FROM sqlite_sequence WHERE name = 'sessions'"));
  scheduler.set_time(now());
  for (const RunId id : active_runs(*database)) {
    if (auto run = load_run(*database, id)) scheduler.add_run(std::move(*run), load_open_sessions(*database, id));
  }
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

void Engine::commit() {
  const Effects effects = scheduler_->settle();
  if (effects.empty()) return;
  try {
    store_.write([&](Database& database) { save_effects(database, *scheduler_, effects); },
                 sync_needed(*scheduler_, effects));
  } catch (...) {
    scheduler_.reset();
    throw;
  }
  announce(effects);
  scheduler_->forget_ended(effects);
}

void Engine::announce(const Effects& effects) {
  for (const auto& listener : listeners_) listener(*scheduler_, effects);
  for (const auto& [run, index] : effects.jobs) {
    const JobId job = scheduler_->find_run(run)->first_job + index;
    feed_.set_progress(job, nullptr);
    feed_.touch(run, job);
    changes_.notify(job_topic(job));
  }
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
      submitted.id = database.integer("SELECT id FROM runs WHERE unique_key = ?", facts.unique_key);
      submitted.repeated = submitted.id != 0;
      if (submitted.repeated) return;
      older = superseded_runs(database, run, facts);
      insert_run(database, run, facts, now());
      submitted.id = run.id;
    });
    if (submitted.repeated) return;
    spdlog::info("run {} of {}: {}", run.id, quote(run.name), counted(run.jobs.size(), "job"));
    for (const RunId id : older)
      scheduler.cancel(id, fmt::format("run {} has a newer commit of the pull request", run.id));
    scheduler.add_run(std::move(run));
  };
  try {
    apply(event);
  } catch (const StoreError& error) {
    // The run itself is stored and will start, so the caller must not think it refused.
    if (submitted.id == 0 || store_.read()->integer("SELECT id FROM runs WHERE id = ?", submitted.id) == 0) throw;
    spdlog::error("run {} cannot start yet: {}", submitted.id, error.what());
  }
  return submitted;
}

bool Engine::carries(SessionId session, JobId job, int attempt) {
  bool carried = false;
  inspect([&](const Scheduler& scheduler) { carried = scheduler.carries(session, job, attempt); });
  return carried;
}

std::vector<std::pair<JobId, std::string>> Engine::needs_of(SessionId session) {
  std::map<JobId, std::string> needs;
  inspect([&](const Scheduler& scheduler) {
    const Session* found = scheduler.find_session(session);
    if (found == nullptr || found->job == 0) return;
    const Run& run = *scheduler.find_run(found->run);
    for (const uint32_t set : run.jobs[found->job - run.first_job].needs) {
      for (const uint32_t index : run.need_sets[set].jobs) needs[run.first_job + index] = run.jobs[index].name;
    }
  });
  return {needs.begin(), needs.end()};
}

bool attempt_has_ended(Database& database, JobId job, int attempt) {
  Rows row = database.query("SELECT state, attempt FROM jobs WHERE id = ?", job);
  if (!row.next()) return true;
  const State state = parse_state(row.text(0));
  return has_ended(state) || attempt < row.integer(1) || (attempt == row.integer(1) && state != State::running);
}

}  // namespace weft::daemon
