#pragma once

#include "daemon/access/authenticator.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/sessions/pools.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon {

/// The daemon's side of common/protocol.hpp. Each call may be repeated, and throws Refusal once the session is over.
class Agents {
 public:
  Agents(Engine& engine, Store& store, LogStore& logs, Pools& pools, Authenticator& authenticator, Changes& changes)
      : engine_(engine), store_(store), logs_(logs), pools_(pools), authenticator_(authenticator), changes_(changes) {}

  /// It may have to ask a provider whether `bearer` is the session's runner.
  protocol::Welcome join(const std::string& bearer, const protocol::Join& join);

  struct Handover {
    std::optional<protocol::Report> finished;
    std::vector<protocol::Sample> samples;
    std::optional<Duration> time_left;
    bool leaving = false;
  };
  struct Next : Scheduler::Next {
    /// For `wait`: the run whose changes may bring a job, and how long the agent may be left without an answer.
    RunId run = 0;
    Duration patience{0};
  };
  /// One commit ends this job and begins the next.
  Next next(const Caller& agent, const Handover& handover);

  /// These three wait for no commit.
  Roster::Post post_of(const Caller& agent);
  void heartbeat(const Caller& agent, AttemptKey key, const std::vector<protocol::Sample>& samples,
                 const Json& progress);
  /// What every upload is checked against, so that an agent which comes back after its lease can change nothing.
  void require_carried(const Caller& agent, AttemptKey key);
  /// The same for what a helper may do too.
  Roster::Post require_working_on(const Caller& agent, AttemptKey key);

 private:
  protocol::Welcome join_started(const std::string& bearer, const protocol::Join& join);
  protocol::Welcome join_external(const std::string& bearer, const protocol::Join& join);
  protocol::Welcome welcome_to(Scheduler& scheduler, SessionId id, const protocol::Join& join);
  protocol::Report verified(protocol::Report report);
  void add_earlier_legs(protocol::Assignment& job);
  bool carries(const Caller& agent, AttemptKey key);

  Engine& engine_;
  Store& store_;
  LogStore& logs_;
  Pools& pools_;
  Authenticator& authenticator_;
  Changes& changes_;
};

}  // namespace weft::daemon
