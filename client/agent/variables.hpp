#pragma once

#include <string>
#include <vector>

#include "client/agent/session.hpp"

namespace weft::client::agent {

/// The runner's variables, without weft's own and without the pool's secrets other than `allowed`.
Values runner_variables(const Session& session, const std::vector<std::string>& allowed);

/// WEFT_CPUS.
int job_cpus(const Session& session, const protocol::Assignment& job);

/// Those and the job's values, all but its folders.
Values job_variables(const Session& session, const protocol::Assignment& job);

/// What is masked in the job's log.
std::vector<std::string> job_secrets(const Session& session, const protocol::Assignment& job);

}  // namespace weft::client::agent
