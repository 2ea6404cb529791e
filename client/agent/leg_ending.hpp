#pragma once

#include <optional>

#include "client/agent/stage.hpp"
#include "common/protocol.hpp"

namespace weft::client::agent {

/// For steps that met the cap, or that the desk ended: decides whether the job goes on in another leg, and otherwise
/// says why not. Returns whether the report's evidence now says so, for the log.
bool end_leg(const protocol::Assignment& job, StageResult& steps);

/// For a job that has met its cap with `share` of its build done: adds how long all of it would take.
void project_whole_build(const protocol::Assignment& job, std::optional<double> share, protocol::Report& report);

}  // namespace weft::client::agent
