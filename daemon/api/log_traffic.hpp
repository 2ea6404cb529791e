#pragma once

#include <memory>
#include <string>

#include "daemon/api/router.hpp"
#include "daemon/engine/changes.hpp"
#include "daemon/logs/log_store.hpp"
#include "daemon/operation/health.hpp"
#include "daemon/store/store.hpp"

/// A log's bytes on their way in and out of the daemon.
namespace weft::daemon {

/// A frame that does not compress is a little larger than its bytes.
constexpr size_t kLogUploadLimit = kLogFrameBytes + (16 << 10);

/// Stores the call's body at `?offset=`, as one zstd frame with `?lines=` if its Content-Encoding says so, and syncs
/// the log for `?end=1`. Returns the log's size, from which the sender goes on.
int64_t receive_log(LogStore& logs, Changes& changes, Health& health, const Call& call, AttemptKey key);

/// Turns a failure of the disk into ApiError 507, which a sender answers by trying again.
void store_or_refuse(Health& health, const std::function<void()>& store);

struct LogReading {
  AttemptKey key;
  int64_t offset = 0;
  int64_t end = INT64_MAX;
  /// Waits for more until the attempt has ended.
  bool follow = false;
  /// Puts a line in place of a gap and goes on. Otherwise the body ends there.
  bool bridge_gap = false;
};

struct LogPeers {
  LogStore& logs;
  Store& store;
  Changes& changes;
  const Post& post;
};

std::shared_ptr<BodyStream> log_body(const LogPeers& peers, const LogReading& reading);

}  // namespace weft::daemon
