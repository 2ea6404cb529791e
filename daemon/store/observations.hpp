#pragma once

#include <vector>

#include "daemon/config/config.hpp"
#include "daemon/store/runs.hpp"
#include "dashboards/reports/observation.hpp"

namespace weft::daemon {

/// A pool's own figures are what was paid for; a container may see all of its host.
Resources runner_size(const PoolConfig& pool, Resources machine);

/// The ended attempts of one run, newest first. `param` is kept even if history is not kept by it.
std::vector<reports::Observation> observe_run(Database& database, const Config& config, RunId run,
                                              const std::string& param = "");

/// The same for the newest trusted runs in the scope, up to about 20,000 attempts.
std::vector<reports::Observation> observe_history(Database& database, const Config& config, const RunScope& scope,
                                                  const std::string& param = "");

}  // namespace weft::daemon
