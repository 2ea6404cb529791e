#pragma once

#include <string>
#include <vector>

#include "client/agent/artifact_choice.hpp"
#include "client/agent/channel.hpp"

namespace weft::client::agent {

/// Returns once the daemon has checked and stored them all. Throws Refused past its size limit.
void upload_artifacts(Channel& channel, const std::string& attempt, const std::vector<KeptFile>& files);

/// Fills `folder` with NEEDED_JOB/PATH for each artifact of the jobs that this one needs, checking their digests.
void download_inputs(Channel& channel, const std::string& attempt, const fs::path& folder);

}  // namespace weft::client::agent
