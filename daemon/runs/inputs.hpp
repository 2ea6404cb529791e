#pragma once

#include "daemon/artifacts/artifact_store.hpp"
#include "daemon/engine/engine.hpp"

namespace weft::daemon {

/// The one owner of which files a job gets, and of whether they still exist.
class Inputs {
 public:
  Inputs(Engine& engine, Store& store, ArtifactStore& artifacts)
      : engine_(engine), store_(store), artifacts_(artifacts) {}

  struct Need {
    JobId job = 0;
    std::string name;
    bool keeps_files = false;
  };
  /// Of the job that the session carries, in order.
  std::vector<Need> needs_of(SessionId session);

  struct Made {
    int attempt = 0;
    std::vector<Artifact> artifacts;
  };
  /// All that the need's newest ended attempt kept.
  Made made_by(const Need& need);

  struct File {
    fs::path path;
    int64_t size = 0;
  };
  /// Throws Refusal unless it is there, and of the same run as `taker`.
  File open(JobId taker, AttemptKey need, const std::string& path);

 private:
  Engine& engine_;
  Store& store_;
  ArtifactStore& artifacts_;
};

}  // namespace weft::daemon
