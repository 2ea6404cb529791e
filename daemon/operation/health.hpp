#pragma once

#include <map>
#include <mutex>
#include <stop_token>

#include "daemon/engine/engine.hpp"
#include "daemon/sessions/pools.hpp"

namespace weft::daemon {

/// Whether the daemon can do its work. Anyone may ask, so the answers name no path of the machine.
class Health {
 public:
  Health(const Config& config, fs::path data, Store& store, Engine& engine, Pools& pools)
      : config_(config), data_(std::move(data)), store_(store), engine_(engine), pools_(pools) {}

  struct State {
    std::vector<std::string> problems;  ///< with one of these, jobs cannot start or end
    std::vector<std::string> warnings;
  };
  /// Waits for nothing.
  State state();

  /// A log or an artifact could not be written, or could again.
  void note_upload(std::optional<std::string> failure);

  /// Until it is stopped, looks for what no request would come upon, and logs each new finding.
  void watch(const std::stop_token& stop);

 private:
  std::vector<std::string> look();
  std::vector<std::string> abandoned_work_folders();

  const Config& config_;
  fs::path data_;
  Store& store_;
  Engine& engine_;
  Pools& pools_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::optional<std::string> upload_failure_;
  std::chrono::steady_clock::time_point upload_failed_at_;
};

}  // namespace weft::daemon
