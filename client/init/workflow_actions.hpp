#pragma once

#include "client/init/steps.hpp"
#include "client/init/workflow_scope.hpp"

namespace weft::client::init {

/// The few actions that have a counterpart in a spec. Throws NotCarried for any other.
void carry_action(const Yaml& step, const WorkflowScope& scope, CarriedTask& task, CarriedStep& carried);

/// The step's `uses`, without its version.
std::string action_of(const Yaml& step);

}  // namespace weft::client::init
