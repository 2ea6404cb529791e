#pragma once

#include <vector>

#include "client/init/steps.hpp"
#include "client/init/workflow_jobs.hpp"

namespace weft::client::init {

/// The system that the job asks for in that row.
System system_of(const WorkflowJob& job, const WorkflowRow& row);

/// The job's settings and steps, for these of its rows. They are all for Windows, or none is.
CarriedTask carry_workflow_job(const std::string& name, const WorkflowJob& job, const std::vector<WorkflowRow>& rows);

}  // namespace weft::client::init
