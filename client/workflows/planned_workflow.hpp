#pragma once

#include <string>

#include "client/workers/worker.hpp"
#include "matrix/plan.hpp"

namespace weft::client::workflows {

/// What `weft init --workflow` writes: a workflow that plans weft.yml, runs its rows and ends with the gate, with no
/// daemon. It has as many stages and legs as this plan needs. Throws InputError unless `provider` is github or azure.
workers::Worker planned_workflow(const matrix::Plan& plan, const std::string& provider);

}  // namespace weft::client::workflows
