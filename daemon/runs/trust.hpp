#pragma once

#include <functional>
#include <optional>

#include "common/json.hpp"
#include "daemon/access/caller.hpp"

namespace weft::daemon {

/// Whether a user may write to a repository; nothing where that is not known. It is empty where no provider can be
/// asked. It may block, or throw Refusal while too many others do.
using WriteAccess = std::function<std::optional<bool>(const std::string& repository, const std::string& user)>;

struct PullRequestOrigin {
  bool is_fork = true;
  std::string opener;
};

/// What can be asked of a repository's provider. All of it may block or throw as WriteAccess does, and is empty with
/// it.
struct CodeHost {
  WriteAccess write_access;
  std::function<std::optional<PullRequestOrigin>(const std::string& repository, int64_t number)> pull_request;
};

/// Whom a run is for.
struct Provenance {
  std::string author;
  int64_t pull_request = 0;
  std::string title;
  std::string branch;       ///< only the caller's word
  std::string base_branch;  ///< the same: a pull request's, or else the repository's default
  /// Why the author is not trusted; empty for one who is.
  std::string doubt;
};

std::string author_of(const Caller& caller);
/// 0 without one.
int64_t pull_request_of(const Caller& caller, const Json& event);

/// The author is the verified caller. `event` is only the caller's word: it can lower trust, and never raise it.
Provenance provenance_of(const CodeHost& host, const Caller& caller, const std::string& repository, const Json& event);

}  // namespace weft::daemon
