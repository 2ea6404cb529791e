#pragma once

#include <map>
#include <mutex>

#include "daemon/scheduler/scheduler.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/legs.hpp"

namespace weft::daemon {

/// What heartbeats, uploads and readers need of the scheduler, as it was last stored, and what they leave for it.
/// Its lock is never held across I/O, so none of them waits for a commit.
class Roster {
 public:
  /// A session that still takes jobs.
  struct Post {
    std::string key;
    RunId run = 0;
    AttemptKey attempt;  ///< a job of 0: it carries none
    bool cancelled = false;
    Duration heartbeat{0};
    CacheUse cache = CacheUse::off;
    bool helper = false;  ///< it only compiles for that attempt
  };

  explicit Roster(const std::vector<PoolConfig>& pools);

  /// For the engine.
  void reset(const Scheduler& scheduler);
  void update(const Scheduler& scheduler, const Effects& effects);
  std::map<SessionId, Time> take_heard();
  Samples take_samples();
  StoredCompiles take_stored_compiles();

  std::optional<Post> find(SessionId session);
  void hear(SessionId session, Time at);
  void add_samples(AttemptKey key, const std::vector<protocol::Sample>& samples);
  void count_stored_compile(JobId job, SessionId session);
  Scheduler::Load load(const std::string& pool);

 private:
  void copy_session(const Scheduler& scheduler, SessionId id);
  void copy_loads(const Scheduler& scheduler);

  std::mutex mutex_;
  std::map<SessionId, Post> posts_;
  std::map<std::string, Scheduler::Load> loads_;
  std::map<SessionId, Time> heard_;
  Samples samples_;
  StoredCompiles stored_compiles_;
};

}  // namespace weft::daemon
