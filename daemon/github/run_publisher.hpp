#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <stop_token>

#include "daemon/config/github_config.hpp"
#include "daemon/engine/engine.hpp"
#include "runners/pools/github/github_api.hpp"

namespace weft::daemon {

/// Calls `publish` for each run that begins or changes its state, and again while waiting may mend a failure. After a
/// start it does so for the recent runs, of which a stop may have kept news from GitHub.
class RunPublisher {
 public:
  using Publish = std::function<void(pools::GithubApi&, const GithubRepository&, RunId)>;

  /// Before the engine starts. It serves the repositories with `wanted`; `what` is for the daemon's log. Throws
  /// InputError where the `github` section's credential cannot be read.
  RunPublisher(const GithubConfig& config, bool GithubRepository::* wanted, std::string what, Store& store,
               Engine& engine, Publish publish);

  /// Until it is stopped. Returns at once where no repository wants it.
  void run(const std::stop_token& stop);

 private:
  void note(RunId id);
  std::optional<RunId> next_due(const std::stop_token& stop);

  const GithubConfig& config_;
  bool GithubRepository::* wanted_;
  std::string what_;
  Store& store_;
  Publish publish_;
  std::shared_ptr<pools::GithubApi> api_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::set<RunId> due_;
};

}  // namespace weft::daemon
