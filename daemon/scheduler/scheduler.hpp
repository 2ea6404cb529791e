#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "common/pool_config.hpp"
#include "daemon/base/refusal.hpp"
#include "daemon/scheduler/records.hpp"
#include "daemon/scheduler/wait.hpp"

namespace weft::daemon {

struct RetryPolicy {
  Duration backoff = std::chrono::seconds(2);  ///< before the first retry; four times longer for each further one
  std::optional<int> budget;                   ///< retries for a whole run; by default 10, or a quarter of its jobs
};

/// Decides what runs where. It does no I/O and reads no clock: events come in as calls, and `settle` gives the effects.
/// It holds unfinished runs only, so its size does not grow with history. An event that does not fit the present state
/// throws Refusal, and changes nothing.
class Scheduler {
 public:
  Scheduler(const std::vector<PoolConfig>& pools, RetryPolicy retries, std::string key_prefix, SessionId last_session);

  /// Sets the time of the events that follow.
  void set_time(Time now) { now_ = now; }
  /// Ends what is overdue.
  void tick();
  /// The daemon could not listen for that long, so it does not count against any agent.
  void excuse(Duration absence);
  /// Readies what has waited out its backoff, opens the sessions that fit, and hands over everything that changed.
  Effects settle();
  /// Drops what ended, once `effects` are stored.
  void forget_ended(const Effects& effects);

  /// Takes a new or a stored run, with its open sessions.
  void add_run(Run run, std::vector<Session> sessions = {});
  void cancel(RunId id, const std::string& reason);
  void approve(RunId id, const std::string& by);
  /// Queues the ended ones among `jobs` and `further` again, with the jobs that were skipped for them. Only `jobs` move
  /// to `pool`, since the others may need another platform. Returns all it queued.
  std::vector<JobId> rerun(RunId id, const std::vector<JobId>& jobs, const std::string& pool,
                           const std::vector<JobId>& further = {});
  int retry_budget(size_t jobs) const;

  /// The jobs with `reuse` that are ready, by run and index. Each waits until it is told whether it has to run.
  const std::set<std::pair<RunId, uint32_t>>& awaiting_reuse() const { return awaiting_reuse_; }
  /// False where the job no longer waits for it.
  bool settle_reuse(RunId id, uint32_t index, std::optional<Reused> reused);

  /// From a pool.
  void launched(SessionId id, const std::string& handle, const std::string& url);
  void runner_started(SessionId id, Time at);
  /// `for_good` says that asking for another runner would fail the same way.
  void runner_ended(SessionId id, Cause cause, const std::string& evidence, bool for_good);

  /// From an agent. Each may be repeated.
  SessionId open_external(const protocol::Join& join);
  protocol::Welcome join(SessionId id, const protocol::Join& join);
  void finish(SessionId id, const protocol::Report& report);
  struct Next {
    std::optional<protocol::Assignment> job;
    bool wait = false;    ///< no job now, but the session goes on
    bool failed = false;  ///< the session is over, and a job of its lane failed
  };
  Next next(SessionId id, std::optional<Duration> time_left, bool leaving);
  void heard(SessionId id, Time at);

  const Run* find_run(RunId id) const;
  const Session* find_session(SessionId id) const;
  const PoolConfig* find_pool(const std::string& name) const;
  bool carries(SessionId id, JobId job, int attempt) const;
  protocol::Assignment assignment(const Session& session) const;
  const std::map<SessionId, Session>& sessions() const { return sessions_; }
  bool idle() const { return runs_.empty(); }

  struct Load {
    int open = 0;
    size_t waiting_jobs = 0;
  };
  Load load(const std::string& pool) const;

  /// Why each job that has not started is waiting: those of one run, or with 0 those of all.
  std::vector<Wait> waits(RunId id) const;
  /// Why the provider's last answer about this session was no good; empty once it is. It changes no decision.
  void set_trouble(SessionId id, std::string trouble);

 private:
  struct PoolState {
    PoolConfig config;
    bool configured = true;
    Load load;
    std::map<RunId, std::set<uint32_t>> demand;  ///< the lanes that want a session
    std::unordered_map<RunId, int> open_by_run;
  };

  // jobs.cpp
  void set_state(Run& run, uint32_t index, State state, std::string reason = "", bool allowed = false);
  void count_job(Run& run, uint32_t index, int sign);
  void count_need(Run& run, NeedSet& set, bool satisfied);
  void offer(Run& run, uint32_t index);
  void withdraw(Run& run, uint32_t index);
  void skip_waiters(Run& run, uint32_t index);
  void move_to_lane(Run& run, uint32_t index, uint32_t lane, const std::string& pool);
  void update_run_state(Run& run);

  // attempts.cpp
  void begin_attempt(Run& run, uint32_t index, Session& session);
  void open_attempt(Run& run, uint32_t index, SessionId session);
  void end_attempt(Run& run, uint32_t index, const Session* session, protocol::Report report);
  bool try_again(Run& run, uint32_t index, const Session& session, const protocol::Report& report);
  const PoolConfig* larger_pool(const Run& run, const Job& job, Cause cause) const;
  void fail_lane(Run& run, uint32_t lane, const Session* session, const std::string& evidence);

  // legs.cpp
  void record_leg(const Run& run, uint32_t index, const Session& session, std::optional<protocol::Report> report = {});
  void begin_leg(Run& run, uint32_t index, const Session& session);
  bool end_leg(Run& run, uint32_t index, const Session& session, const protocol::Report& report);
  void want_helpers(Run& run, uint32_t index, int count);
  void dismiss_helpers(Run& run, uint32_t index);
  bool keeps_a_lane_waiting(const PoolState& pool) const;
  void open_helpers();
  void yield_helpers();
  Next next_for_helper(Session& session, bool leaving);
  void finish_helper(Session& session, const protocol::Report& report);

  // dispatch.cpp
  PoolState& pool_state(const std::string& name);
  PoolAbilities abilities(const std::string& pool) { return pool_state(pool).config.abilities(); }
  void update_demand(Run& run, uint32_t lane);
  void restart_wait(Run& run, const std::string& pool);
  bool has_room(const PoolState& pool) const;
  bool serve_one(PoolState& pool);
  Session& add_session(Run& run, uint32_t lane);
  Session& open_session(Run& run, uint32_t lane);
  void count_session(const Session& session, int sign);
  std::optional<uint32_t> pick_job(Run& run, const Session& session, std::optional<Duration> time_left);
  bool should_yield(const Session& session);
  void fail_unserved(PoolState& pool);

  // waits.cpp
  void add_waits(const Run& run, std::vector<Wait>& waits) const;
  Wait wait_of_lane(const Lane& lane) const;
  Wait wait_for_runner(const Session& session) const;
  Wait wait_for_room(const PoolState& pool) const;

  // sessions.cpp
  Session& live_session(SessionId id);
  std::optional<Time> deadline(const Session& session) const;
  void close(Session& session, Effects::Action::Kind how, const std::string& reason);
  void lose(Session& session, Cause cause, const std::string& evidence, bool for_good);
  void reset_failed_starts(Run& run, uint32_t lane);
  void settle_rivalry(Session& session, const std::string& rival);
  void check_overdue(Session& session);

  std::map<std::string, PoolState> pools_;
  std::map<std::string, Resources> capacity_used_;
  RetryPolicy retries_;
  std::string key_prefix_;
  SessionId last_session_;
  uint64_t turn_ = 0;
  Time now_{};
  Time calm_until_{};  ///< after an absence, agents get a moment to report before anything counts as overdue
  std::unordered_map<RunId, Run> runs_;
  std::map<SessionId, Session> sessions_;
  std::set<std::tuple<Time, RunId, uint32_t>> delayed_;
  std::set<std::pair<RunId, uint32_t>> wanting_helpers_;
  std::set<std::pair<RunId, uint32_t>> awaiting_reuse_;
  std::set<SessionId> helpers_;  // that have not been closed
  std::map<SessionId, std::string> troubles_;
  Effects effects_;
};

}  // namespace weft::daemon
