#pragma once

#include <stop_token>

#include "daemon/artifacts/artifact_store.hpp"
#include "daemon/config/config.hpp"
#include "daemon/logs/log_store.hpp"

namespace weft::daemon {

/// Removes the logs, artifacts and samples of ended runs that are past `retention`, oldest first. States, causes and
/// timings stay.
class Sweeper {
 public:
  Sweeper(const Retention& retention, Store& store, LogStore& logs, ArtifactStore& artifacts)
      : retention_(retention), store_(store), logs_(logs), artifacts_(artifacts) {}

  /// Until it is stopped.
  void sweep(const std::stop_token& stop);

 private:
  bool step();
  void expire(RunId run);
  void measure(RunId run);

  Retention retention_;
  Store& store_;
  LogStore& logs_;
  ArtifactStore& artifacts_;
};

}  // namespace weft::daemon
