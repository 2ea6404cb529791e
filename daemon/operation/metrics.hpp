#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "daemon/cache/compile_store.hpp"
#include "daemon/config/config.hpp"
#include "daemon/engine/engine.hpp"

namespace weft::daemon {

/// What /metrics shows. Counters start at zero with each daemon, as Prometheus expects.
class Metrics {
 public:
  /// Before the engine starts.
  Metrics(const Config& config, fs::path data, Engine& engine, const CompileStore& cache);

  std::string text();

  /// Long polls that wait for a change.
  std::atomic<int> waiting_requests = 0;

 private:
  /// Values by their labels, as these are written.
  using Series = std::map<std::string, double>;

  void count(const Scheduler& scheduler, const Effects& effects);

  const Config& config_;
  fs::path data_;
  Roster& roster_;
  const CompileStore& cache_;
  std::mutex mutex_;
  Series runs_;
  Series attempts_;
  Series attempt_seconds_;
  Series queue_seconds_;
  Series rescues_;
};

}  // namespace weft::daemon
