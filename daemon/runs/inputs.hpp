#pragma once

#include "daemon/artifacts/artifact_files.hpp"
#include "daemon/engine/engine.hpp"

namespace weft::daemon {

/// The one owner of which files a job gets, and of whether they still exist.
class Inputs {
 public:
  Inputs(Engine& engine, Store& store, ArtifactFiles& artifacts)
      : engine_(engine), store_(store), artifacts_(artifacts) {}

  /// Of the job that the session carries, in order.
  std::vector<Need> needs_of(SessionId session);

  struct Made {
    int attempt = 0;
    std::vector<Artifact> artifacts;
  };
  /// All that the need's newest ended attempt kept. Throws Refusal where retention has taken it.
  Made made_by(const Need& need);

  struct File {
    fs::path path;
    int64_t size = 0;
  };
  /// Throws Refusal unless it is whole, and of the same run as `taker`.
  File open(JobId taker, AttemptKey need, const std::string& path);

  /// What must be repeated with `jobs`: the needs whose files are gone, and the jobs that took files which will be
  /// replaced. Throws Refusal while one of the latter is running.
  std::vector<JobId> repeated_with(const Run& run, const std::vector<JobId>& jobs);

 private:
  bool has_lost_files(Database& database, JobId job);

  Engine& engine_;
  Store& store_;
  ArtifactFiles& artifacts_;
};

}  // namespace weft::daemon
