#pragma once

#include <string>
#include <vector>

#include "client/agent/session.hpp"

namespace weft::client::agent {

/// The runner's variables, without weft's own and without the `withheld` secrets other than those `allowed`.
Values runner_variables(const std::vector<std::string>& withheld, const std::vector<std::string>& allowed = {});

/// Those that a job on the runner itself starts from.
Values inherited_variables(const Session& session, const protocol::Assignment& job);

/// The cores and the memory that the job may use.
Resources job_resources(const Session& session, const protocol::Assignment& job);

struct JobFolders {
  fs::path source, job, inputs, costs, shared;
};

/// The job's own, which follow those of the runner or of the image.
Values job_variables(const protocol::Assignment& job, int cpus, const JobFolders& folders);

/// What is masked in the job's log.
std::vector<std::string> job_secrets(const Session& session, const protocol::Assignment& job);

}  // namespace weft::client::agent
