#pragma once

#include <stop_token>

#include "daemon/artifacts/artifact_files.hpp"
#include "daemon/config/config.hpp"
#include "daemon/logs/log_store.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon {

/// Removes the logs, artifacts and samples of ended runs that are past `retention`, oldest first. States, causes and
/// timings stay.
class Sweeper {
 public:
  Sweeper(const Retention& retention, fs::path data, Store& store, LogStore& logs, ArtifactFiles& artifacts)
      : retention_(retention), data_(std::move(data)), store_(store), logs_(logs), artifacts_(artifacts) {}

  /// Until it is stopped.
  void sweep(const std::stop_token& stop);

 private:
  bool step();
  bool expire(RunId run);
  void measure(RunId run);

  Retention retention_;
  fs::path data_;
  Store& store_;
  LogStore& logs_;
  ArtifactFiles& artifacts_;
};

}  // namespace weft::daemon
