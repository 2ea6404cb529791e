#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <stop_token>

#include "daemon/config/github_config.hpp"
#include "daemon/engine/engine.hpp"
#include "runners/pools/github/github_api.hpp"

namespace weft::daemon {

/// Keeps one status on each commit for each spec, named `weft/SPEC`: the gate of its newest whole run, with a link.
/// What GitHub has been told is stored, so a status that a crash or an outage delayed is still sent.
class CommitStatuses {
 public:
  /// Before the engine starts. Throws InputError where the `github` section's credential cannot be read.
  CommitStatuses(const GithubConfig& config, std::string url, Store& store, Engine& engine);

  /// Until it is stopped. Returns at once where no repository asks for statuses.
  void publish(const std::stop_token& stop);

 private:
  void note(RunId id);
  std::optional<RunId> next_due(const std::stop_token& stop);
  void publish_run(RunId id);
  void remember(RunId id, const std::string& status);

  const GithubConfig& config_;
  std::string url_;
  Store& store_;
  std::shared_ptr<pools::GithubApi> api_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::set<RunId> due_;
};

}  // namespace weft::daemon
