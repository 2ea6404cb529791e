#pragma once

#include <vector>

#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

/// What retention knows of the ended runs that still have their files. A run of 0 means none.
namespace weft::daemon {

RunId kept_run_ended_before(Database& database, Time time);
RunId unmeasured_run(Database& database);
RunId oldest_run_with_files(Database& database);
int64_t kept_bytes(Database& database);
void save_kept_bytes(Database& database, RunId run, int64_t bytes);

/// None where the run is being repeated.
std::vector<AttemptKey> attempts_of_ended_run(Database& database, RunId run);

/// Marks the run's attempts, drops their samples, build records and lists of artifacts, and returns them. An attempt
/// that a later job has reused stays until that one goes.
std::vector<AttemptKey> expire_attempts(Database& database, RunId run);
/// Once its files are gone.
void mark_run_expired(Database& database, RunId run);

}  // namespace weft::daemon
