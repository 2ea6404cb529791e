#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "daemon/config/github_config.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/runs/trust.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {

/// The commits that a comment approves: each line that is `/ok to test SHA`, outside code blocks. In lower case.
std::vector<std::string> approved_commits(const std::string& comment);

/// Releases held runs for the comments of those who may write.
class Approvals {
 public:
  /// Before the engine starts.
  Approvals(const GithubConfig& config, Store& store, Engine& engine, Changes& changes, WriteAccess write_access);

  /// Takes a comment as GitHub gives it. It may be repeated.
  void apply(const PullRequest& pull_request, const Json& comment);
  /// Reads the comments of pull requests that have a held run, until it is stopped. A webhook is never resent, so
  /// approval rests on this.
  void poll(const std::stop_token& stop);

 private:
  void read_comments();

  const GithubConfig& config_;
  Store& store_;
  Engine& engine_;
  Changes& changes_;
  WriteAccess write_access_;
};

}  // namespace weft::daemon
