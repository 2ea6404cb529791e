#pragma once

#include <chrono>
#include <optional>

#include "daemon/scheduler/records.hpp"
#include "daemon/sessions/pools.hpp"

namespace weft::daemon {

using SteadyTime = std::chrono::steady_clock::time_point;

/// Takes one session's runner from the request to its end, and tells the engine what it sees.
/// The session is stored before this exists, and a request that may have been sent is looked up before it is repeated.
class Runner {
 public:
  /// `adopted`: an earlier daemon opened the session.
  Runner(const Session& session, pools::Launch launch, bool adopted, const PoolConfig& config, pools::Pool& pool,
         DriverPeers peers);

  /// Does what is due. Returns the pause before the next step, or nothing once the runner is gone.
  std::optional<Duration> step(bool unwanted);

  SessionId session() const { return session_; }
  const pools::Launch& launch() const { return launch_; }
  const pools::Handle& handle() const { return handle_; }

 private:
  std::optional<Duration> request(bool unwanted);
  std::optional<Duration> follow(bool unwanted);
  std::optional<Duration> ask_provider(bool unwanted);
  void report_trouble(const std::string& trouble);
  void cancel_duplicate();
  void ask_to_stop();
  std::optional<Duration> end(Cause cause, const std::string& evidence, bool for_good = false,
                              const std::optional<protocol::Report>& report = std::nullopt);
  Duration listing_delay() const;
  bool is_past_hope() const;

  const SessionId session_;
  const pools::Launch launch_;
  const PoolConfig& config_;
  pools::Pool& pool_;
  DriverPeers peers_;
  pools::Handle handle_;
  bool handle_stored_;
  bool start_stored_ = false;
  /// Set while a request may have reached the provider: until then, not finding it proves nothing.
  std::optional<SteadyTime> in_doubt_until_;
  bool accepted_ = false;
  std::string trouble_;  // as the scheduler last heard it
  /// How many more polls look for the runner of an earlier request, which its provider was slow to list.
  int duplicate_searches_ = 0;
  std::optional<SteadyTime> unwanted_since_;
  std::optional<SteadyTime> force_at_;
};

}  // namespace weft::daemon
