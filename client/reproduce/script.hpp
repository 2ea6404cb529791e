#pragma once

#include <string>

#include "client/reproduce/past_job.hpp"

namespace weft::client::reproduce {

/// A bash script that does in `folder` what the job did, without weft's supervisor. It holds no secret.
std::string whole_script(const PastJob& job, const fs::path& folder);

/// The lines of bash that run those steps, once the job's variables are set.
std::string step_lines(const Work& work, const std::vector<Step>& steps);

}  // namespace weft::client::reproduce
