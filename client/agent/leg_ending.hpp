#pragma once

#include <string>

#include "common/protocol.hpp"

namespace weft::client::agent {

/// For a job with `resume` that has met its cap: decides whether it goes on, and otherwise says why not.
/// `unfinished` names the compile or link that had run longest, if any was running.
void judge_leg(const protocol::Assignment& job, const std::string& unfinished, protocol::Report& report);

/// Whether the whole build's time follows from the part that was done before the cap. It does not where that part was
/// fetched, or where one step can never end.
bool shows_its_pace(const protocol::Assignment& job, const protocol::Report& report);

}  // namespace weft::client::agent
