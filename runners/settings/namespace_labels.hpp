#pragma once

#include <string>
#include <vector>

#include "common/error.hpp"

namespace weft {

/// The machine that a set of Namespace labels picks.
struct NamespaceMachine {
  std::string system;  ///< linux, windows or macos: capacity is counted for each. A profile's is guessed from its name.
  int cpus = 0;        ///< 0 for a profile, whose shape only the workspace knows
  int gigabytes = 0;
};

/// Throws InputError at `place` for labels that Namespace would leave queued for ever.
NamespaceMachine read_namespace_labels(const std::vector<std::string>& labels, const Place& place);

}  // namespace weft
