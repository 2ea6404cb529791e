#pragma once

#include <memory>
#include <vector>

#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

/// For reading a database through, without changing it.
namespace weft::daemon {

/// What SQLite finds wrong with the file's pages and indexes, up to some.
std::vector<std::string> page_faults(const fs::path& file);

/// One state of the database, in today's format. An older one is migrated in a copy under `scratch`.
std::unique_ptr<Database> open_for_reading(const fs::path& file, const fs::path& scratch);

std::vector<RunId> all_runs(Database& database);

}  // namespace weft::daemon
