#pragma once

#include <string>
#include <vector>

#include "dashboards/reports/pairing.hpp"

namespace weft::reports {

/// The time of side b over side a for one group of pairs, with its interval, the verdict, and what else changed.
/// A breach outweighs whatever the jobs that finished say.
Json judge_group(const std::string& name, const std::vector<const Pair*>& pairs, const std::vector<Breach>& breaches,
                 const Contrast& contrast, double confidence);

/// "build ran out of time with lto=on, and not with lto=off".
std::string describe_breach(const Breach& breach, const Contrast& contrast);

}  // namespace weft::reports
