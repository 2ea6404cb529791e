#pragma once

#include <vector>

#include "common/artifact.hpp"
#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

/// The list of each attempt's artifacts. daemon/artifacts has their bytes.
namespace weft::daemon {

/// One that is listed already stays as it is.
void insert_artifact(Database& database, AttemptKey key, const Artifact& artifact);

/// In the order of their paths.
std::vector<Artifact> list_artifacts(Database& database, AttemptKey key);
std::optional<Artifact> find_artifact(Database& database, AttemptKey key, const std::string& path);
int64_t count_artifacts(Database& database, AttemptKey key);

}  // namespace weft::daemon
