#pragma once

#include <functional>
#include <optional>

#include "common/json.hpp"
#include "daemon/access/caller.hpp"

namespace weft::daemon {

/// Whether a user may write to a repository; nothing where that is not known. It is empty where no provider can be
/// asked. It may block, or throw Refusal while too many others do.
using WriteAccess = std::function<std::optional<bool>(const std::string& repository, const std::string& user)>;

/// Whom a run is for.
struct Provenance {
  std::string author;
  int64_t pull_request = 0;
  std::string title;
  /// Why the author is not trusted; empty for one who is.
  std::string doubt;
};

std::string author_of(const Caller& caller);

/// The author is the verified caller. `event` is only the caller's word: it can lower trust, and never raise it.
Provenance provenance_of(const WriteAccess& write_access, const Caller& caller, const std::string& repository,
                         const Json& event);

}  // namespace weft::daemon
