#pragma once

#include <string>
#include <vector>

#include "common/error.hpp"

namespace weft {

/// The machine that a set of Namespace labels picks.
struct NamespaceMachine {
  std::string system;  ///< linux, windows or macos: capacity is counted for each. A profile's is guessed from its name.
  int cpus = 0;        ///< 0 where the label has no shape, as for a profile
  int gigabytes = 0;
  /// What weft does not know. Namespace adds names all the time, so none of it is refused.
  std::vector<std::string> doubts;
};

/// Throws InputError at `place` where no label is Namespace's, or two pick a machine.
NamespaceMachine read_namespace_labels(const std::vector<std::string>& labels, const Place& place);

}  // namespace weft
