#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "common/units.hpp"

namespace weft::daemon {

/// Waits, and returns false as soon as a stop is asked for.
inline bool pause_unless_stopped(const std::stop_token& stop, Duration pause) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never_notified;
  never_notified.wait_for(lock, stop, pause, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace weft::daemon
