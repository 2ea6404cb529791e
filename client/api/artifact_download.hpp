#pragma once

#include <cstdint>

#include "client/api/api.hpp"
#include "common/artifact.hpp"

namespace weft::client {

/// The daemon's copy is missing, or is not what the job made.
class DamagedArtifact : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Saves an attempt's artifact under `folder`, across restarts of the daemon. The file gets its name only once its
/// digest has been checked. Returns its path.
fs::path download_artifact(Api& api, int64_t job, int64_t attempt, const Artifact& artifact, const fs::path& folder);

}  // namespace weft::client
