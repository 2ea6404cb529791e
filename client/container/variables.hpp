#pragma once

#include <string>
#include <vector>

#include "common/work.hpp"

namespace weft::client::container {

/// Those of the runner's variables that a job in a container gets: its `secrets`, and those that say which CI run and
/// which GPUs it has. The others describe programs and folders that are not there.
Values carried_variables(Values runner, const std::vector<std::string>& secrets);

}  // namespace weft::client::container
