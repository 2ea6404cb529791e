#pragma once

#include "common/pool_config.hpp"
#include "daemon/runs/gate.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/sessions.hpp"

/// Runs, jobs and sessions as the API shows them. `url` is the daemon's.
namespace weft::daemon {

/// Without its jobs.
Json run_view(const RunRecord& run, const std::string& url);
/// With all of them.
Json whole_run_view(Database& database, RunId id, const std::string& url);
Json gate_view(const Gate& gate, const std::string& url);
Json needs_view(const RunNeeds& needs);

/// `progress` is shown only while it runs.
Json job_view(const JobRecord& job, Json progress);
Json attempt_view(const AttemptRecord& attempt);

/// `pool` is null where it is no longer configured.
Json session_view(const Session& session, const PoolConfig* pool, const std::vector<CarriedAttempt>& carried);

}  // namespace weft::daemon
