#pragma once

#include "daemon/config/config.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {

/// `weft advise overhead`: what the planner finds that this run's spec could save, and the slowdowns of its trends.
Json advise_savings(Database& database, const Config& config, const RunRecord& run);

}  // namespace weft::daemon
