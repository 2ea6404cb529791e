#pragma once

#include <map>
#include <mutex>

#include "daemon/cache/scope.hpp"
#include "daemon/engine/roster.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon {

CacheUser cache_user_of(Database& database, RunId id);

/// Which part of the compile store a session's job may touch. Any thread may call.
class CacheAccess {
 public:
  explicit CacheAccess(Store& store) : store_(store) {}

  /// Throws Refusal for a job without `cache`.
  CacheScope scope_for(const Roster::Post& post);

 private:
  Store& store_;
  std::mutex mutex_;
  std::map<RunId, CacheUser> users_;  // of recent runs, since each compile asks several times
};

}  // namespace weft::daemon
