#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "daemon/engine/changes.hpp"
#include "daemon/engine/job_feed.hpp"
#include "daemon/engine/roster.hpp"
#include "daemon/logs/log_store.hpp"
#include "daemon/scheduler/scheduler.hpp"
#include "daemon/store/schedule.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon {

/// Gives the scheduler its clock, its lock and its memory: an event's effects are stored before anyone hears of them.
class Engine {
 public:
  /// Hears of stored effects while the engine is locked: it must be quick, and must not call the engine.
  using Listener = std::function<void(const Scheduler&, const Effects&)>;
  using Event = std::function<void(Scheduler&)>;

  Engine(std::vector<PoolConfig> pools, RetryPolicy retries, Store& store, LogStore& logs, Changes& changes);
  ~Engine();

  /// Before `start`.
  void listen(Listener listener);
  /// Resumes the stored runs, and lets time pass.
  void start();
  void stop();

  /// If the effects cannot be stored, this throws and the event never happened.
  void apply(const Event& event);
  /// As `apply`, with that run in the scheduler even if it has ended. False where there is no such run to schedule.
  bool apply_to_run(RunId id, const Event& event);
  void inspect(const std::function<void(const Scheduler&)>& look);

  struct Submitted {
    RunId id;
    bool repeated;  ///< `unique_key` was known, and nothing was made
  };
  /// Also cancels the unfinished runs of the same spec for older commits of the same pull request.
  Submitted submit(Run run, const RunFacts& facts);

  JobFeed& feed() { return feed_; }
  Roster& roster() { return roster_; }
  Time now() const;
  /// Why the last tick failed; empty where it did not.
  std::string failure();

 private:
  void set_clock();
  void resume();
  void apply_locked(const Event& event);
  void commit();
  void close_lost_logs(Effects& effects);
  void store_samples();
  void tick(Scheduler& scheduler);
  void announce(const Effects& effects);
  void keep_time(const std::stop_token& stop);

  std::vector<PoolConfig> pools_;
  RetryPolicy retries_;
  Store& store_;
  LogStore& logs_;
  Changes& changes_;
  JobFeed feed_;
  Roster roster_;
  std::vector<Listener> listeners_;
  std::atomic<int64_t> clock_offset_ms_ = 0;
  std::mutex mutex_;
  std::optional<Scheduler> scheduler_;  // empty after a failed commit, until the stored state is read again
  std::optional<Duration> ticked_at_;   // by the steady clock
  std::mutex failure_mutex_;
  std::string failure_;
  std::jthread ticker_;
};

}  // namespace weft::daemon
