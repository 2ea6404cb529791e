#pragma once

#include "client/agent/artifact_choice.hpp"
#include "common/protocol.hpp"

namespace weft::client::agent {

/// Applies a task's `check` to what its job kept. The findings go into the report's details, and a breach fails it.
/// Returns a line for each breach.
std::vector<std::string> check_artifacts(const protocol::Assignment& job, const std::vector<KeptFile>& files,
                                         const fs::path& scratch, protocol::Report& report);

}  // namespace weft::client::agent
