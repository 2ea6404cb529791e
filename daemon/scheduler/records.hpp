#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/artifact.hpp"
#include "common/protocol.hpp"
#include "daemon/base/ids.hpp"
#include "matrix/plan.hpp"

namespace weft::daemon {

struct Job : matrix::PlannedJob {
  uint32_t lane = 0;
  uint32_t order = 0;  ///< within its lane
  State state = State::queued;
  int attempt = 0;
  bool allowed = false;
  std::string reason;
  Time since{};  ///< when it became ready
  Time not_before{};
  int retried = 0;
  int leg = 1;
  bool between_legs = false;  ///< it is running, and waits for its next session
  int helpers_wanted = 0;     ///< beside those that it has

  uint32_t open_needs = 0;
  bool must_run = false;  ///< no earlier result was found. After a restart it is looked for again

  /// Whether the jobs that need it may run.
  bool satisfies() const { return state == State::passed || allowed; }
  bool waits_for_session() const { return state == State::queued || between_legs; }
  bool keeps_files() const { return !work->artifacts.empty(); }
  /// A job that has had an attempt is being repeated on purpose.
  bool may_be_reused() const { return !work->reuse.is_null() && attempt == 0 && !must_run; }
};

/// The jobs that a plan meant for one session. A lane has at most one open session, and gets another if that ends.
struct Lane {
  std::string pool;
  std::string share;
  Resources resources;
  std::set<std::pair<uint32_t, uint32_t>> ready;  ///< order, then job index
  uint32_t jobs = 0;
  uint32_t queued = 0;  ///< ready or not
  uint32_t failed = 0;
  SessionId session = 0;
  std::optional<Time> wanted_since;  ///< set while it has ready jobs and no session

  void make_room_for(const Job& job);
};

struct NeedSet {
  std::vector<uint32_t> jobs;
  std::vector<uint32_t> waiters;
  uint32_t open = 0;    ///< jobs that have neither passed nor been allowed to fail
  bool broken = false;  ///< its waiters have been skipped
  bool keeps_files = false;
};

/// A run's place among those that wait for a session of one pool.
struct Turn {
  uint64_t number = 0;  ///< the lowest has waited longest
  Time since{};
};

struct Need {
  JobId job = 0;
  std::string name;
};

struct Run {
  RunId id = 0;
  JobId first_job = 0;
  std::string name;
  std::string repository;
  Values params;
  Values history_params;
  Source source;
  bool trusted = true;
  bool allow_empty = false;
  std::vector<Job> jobs;
  std::vector<NeedSet> need_sets;

  State state = State::queued;
  bool cancelled = false;
  std::string reason;
  std::string approved_by;
  int retries_left = 0;
  std::optional<Time> ended_at;
  std::map<std::string, Turn> turns;      ///< by pool, while it waits there
  std::map<uint32_t, int> failed_starts;  ///< by lane: sessions in a row that ended before their first job

  // The scheduler derives these.
  std::vector<Lane> lanes;
  std::vector<std::vector<uint32_t>> member_of;  ///< for each job, the need sets that hold it
  std::array<uint32_t, 7> counts{};
  uint32_t allowed = 0;
  std::set<SessionId> sessions;
  /// Lanes that have ready jobs and no session, by pool and share.
  std::map<std::pair<std::string, std::string>, std::set<uint32_t>> unserved_shares;

  uint32_t count(State wanted) const { return counts[static_cast<size_t>(wanted)]; }
  /// Whether a job that it needs keeps artifacts.
  bool gives_files_to(const Job& job) const;
  /// In order, each once.
  std::vector<Need> needs_of(const Job& job) const;
};

/// A new run of the plan, with ids still to be given.
Run make_run(matrix::Plan plan);

/// A runner, as its agent described it.
struct RunnerFacts {
  std::string host;
  std::string platform;
  Resources resources;
};

struct Session {
  /// starting: no agent yet. closing: it takes no more jobs, and holds its place until the pool sees it gone.
  enum class Phase { starting, running, closing, ended };

  SessionId id = 0;
  RunId run = 0;
  std::string pool;
  uint32_t lane = 0;
  std::string key;
  Phase phase = Phase::starting;
  std::string handle;
  std::string url;
  std::string instance;
  std::optional<RunnerFacts> runner;
  JobId job = 0;
  int carried = 0;
  bool lost = false;
  std::string reason;
  Time created_at{};
  std::optional<Time> started_at;
  std::optional<Time> joined_at;
  std::optional<Time> ended_at;
  std::optional<Time> cancel_by;
  JobId helps = 0;  ///< a helper's job. It carries none, and is not its lane's session

  Time heard_at{};
  std::map<std::string, Time> rivals;  ///< other agents that came for its row, and since when
};

std::string to_string(Session::Phase phase);

/// Several fit in a lease, so that one lost heartbeat loses no session.
Duration heartbeat_interval(const PoolConfig& pool);

/// An earlier result that a job takes. Its files are already in the place of the job's first attempt.
struct Reused {
  AttemptKey original;
  std::vector<Artifact> artifacts;
  Json details;
};

/// What events changed. The caller stores all of it, and only then carries out the actions.
struct Effects {
  struct Attempt {
    RunId run = 0;
    uint32_t job = 0;
    int number = 0;
    SessionId session = 0;
    std::string pool;
    Time queued_at{};
    Time at{};
    std::optional<protocol::Report> report;  ///< absent: it began
    std::optional<Reused> reused;
  };
  struct Leg {
    RunId run = 0;
    uint32_t job = 0;
    int attempt = 0;
    int number = 0;
    SessionId session = 0;
    bool helper = false;
    Time queued_at{};
    Time at{};
    std::optional<protocol::Report> report;  ///< absent: it began
  };
  struct Action {
    /// start a runner; let it leave by itself; stop it now; tell its agent to cancel the job
    enum class Kind { start, release, abort, interrupt };
    Kind kind;
    SessionId session;
  };

  std::set<RunId> runs;
  std::set<RunId> moved_runs;  ///< those whose state changed
  std::set<RunId> queues;      ///< those whose turns or failed starts changed
  std::set<std::pair<RunId, uint32_t>> jobs;
  std::set<SessionId> sessions;
  std::vector<Attempt> attempts;
  std::vector<Leg> legs;
  std::vector<Action> actions;

  bool empty() const { return runs.empty() && queues.empty() && jobs.empty() && sessions.empty() && actions.empty(); }
};

}  // namespace weft::daemon
