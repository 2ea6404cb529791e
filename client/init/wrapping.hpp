#pragma once

#include <string>

#include "client/init/workflow_jobs.hpp"

namespace weft::client::init {

/// Advice to keep the workflows and wrap only the build, with the lines for that. It is empty unless they use actions,
/// and those are most of their steps or `most_tasks_fail`.
std::string wrapping_proposal(const WorkflowJobs& workflows, bool most_tasks_fail);

}  // namespace weft::client::init
