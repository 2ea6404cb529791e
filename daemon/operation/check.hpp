#pragma once

#include <functional>

#include "daemon/artifacts/artifact_files.hpp"

namespace weft::daemon {

struct CheckedCounts {
  int64_t runs = 0;
  int64_t logs = 0;
  int64_t artifacts = 0;
  int64_t damaged = 0;
};

/// Reads a data folder or a backup, which a daemon may be using, and tells `found` of each thing that is damaged.
/// At Depth::digest it reads every byte of every log and artifact. It changes nothing.
CheckedCounts check_data(const fs::path& data, ArtifactFiles::Depth depth,
                         const std::function<void(const std::string&)>& found);

}  // namespace weft::daemon
