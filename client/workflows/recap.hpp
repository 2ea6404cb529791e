#pragma once

#include <string>

#include "common/json.hpp"

namespace weft::client::workflows {

/// The end of a workflow's log: each failure among the run's `jobs` with its evidence, and an annotation for it.
/// Whole lines, in which the jobs' own text is no command. Empty where none failed.
std::string recap(const Json& run);

}  // namespace weft::client::workflows
