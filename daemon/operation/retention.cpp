#include "daemon/operation/retention.hpp"

#include <spdlog/spdlog.h>

#include "daemon/base/pause.hpp"
#include "daemon/operation/data_folder.hpp"
#include "daemon/store/retention.hpp"

namespace weft::daemon {

// The run is marked last, so a crash half-way leaves it to be done again.
// Returns false while a backup or a check reads the files.
bool Sweeper::expire(RunId run) {
  const FilesHold hold(data_, FilesHold::For::removing);
  if (!hold.held()) return false;
  std::vector<AttemptKey> keys;
  // In one transaction with the marks, so that a rerun which has begun keeps its inputs.
  store_.write([&](Database& database) { keys = expire_attempts(database, run); }, Store::Sync::later);
  for (const AttemptKey key : keys) {
    logs_.remove(key);
    artifacts_.remove(key);
  }
  store_.write([&](Database& database) { mark_run_expired(database, run); }, Store::Sync::later);
  return true;
}

void Sweeper::measure(RunId run) {
  int64_t bytes = 0;
  const auto keys = attempts_of_ended_run(*store_.read(), run);
  for (const AttemptKey key : keys) bytes += logs_.bytes_on_disk(key) + artifacts_.bytes_on_disk(key);
  store_.write([&](Database& database) { save_kept_bytes(database, run, bytes); }, Store::Sync::later);
}

// Returns whether it found something to do.
bool Sweeper::step() {
  if (const RunId old = retention_.age ? kept_run_ended_before(*store_.read(), wall_clock() - *retention_.age) : 0) {
    return expire(old);
  }
  if (!retention_.size) return false;
  if (const RunId unmeasured = unmeasured_run(*store_.read())) {
    measure(unmeasured);
    return true;
  }
  if (kept_bytes(*store_.read()) <= *retention_.size) return false;
  const RunId oldest = oldest_run_with_files(*store_.read());
  return expire(oldest);
}

void Sweeper::sweep(const std::stop_token& stop) {
  Duration pause = std::chrono::minutes(10);
  if (retention_.age) pause = std::clamp<Duration>(*retention_.age / 4, std::chrono::milliseconds(250), pause);
  if (retention_.size) pause = std::min<Duration>(pause, std::chrono::seconds(5));
  do {
    try {
      while (!stop.stop_requested() && step()) continue;
    } catch (const std::exception& error) {
      spdlog::error("cannot remove old logs: {}", error.what());
    }
  } while (pause_unless_stopped(stop, pause));
}

}  // namespace weft::daemon
