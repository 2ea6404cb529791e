#pragma once

#include "common/protocol.hpp"
#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"
#include "dashboards/reports/build_costs.hpp"
#include "dashboards/reports/standing/trial.hpp"

/// Each job's passes and failures across runs and pools, with their packages and tests. A trial reads its inventory
/// through the connection that it came from.
namespace weft::daemon {

void save_tests(Database& database, AttemptKey key, std::vector<reports::TestTime> tests);

/// Once the attempt's end is stored: keeps its inventory, judges it if it failed, and thins its series' lists.
void save_trial(Database& database, const protocol::Report& report);

/// What `check` measured of the job's newest build on the base branch; null without one.
Json base_sizes(Database& database, JobId job);

/// With its tests. Nothing unless the attempt passed or failed.
std::optional<reports::Trial> find_trial(Database& database, AttemptKey key);

/// The `most` newest of its job up to that attempt, with their tests. Empty unless it passed or failed.
reports::Trials trials_up_to(Database& database, AttemptKey key, size_t most);

}  // namespace weft::daemon
