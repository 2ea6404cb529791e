#pragma once

#include <vector>

#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

/// What GitHub was last told of each run.
namespace weft::daemon {

/// Empty where it was told nothing, or a status is on its way.
std::string told_status(Database& database, RunId run);
void save_told_status(Database& database, RunId run, const std::string& status);

/// The recent runs whose status or comment a stop or an outage may have left unsent.
std::vector<RunId> runs_with_news_in_doubt(Database& database, Time now);

/// Whether a later whole run of the same spec and commit was scheduled.
bool has_newer_whole_run(Database& database, RunId run);

}  // namespace weft::daemon
