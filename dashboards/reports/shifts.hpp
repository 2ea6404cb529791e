#pragma once

#include <cstddef>
#include <vector>

namespace weft::reports {

/// A lasting change of level. It is a slowdown where `after` is the larger.
struct Shift {
  size_t index = 0;   ///< of the first value at the new level
  double before = 0;  ///< the medians on either side
  double after = 0;
};

/// The changes in a series of durations that noise does not explain, in order. A change is at least 5% and holds for
/// three values, so a lone spike is none.
std::vector<Shift> find_shifts(const std::vector<double>& seconds);

}  // namespace weft::reports
