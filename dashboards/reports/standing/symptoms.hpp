#pragma once

#include <set>
#include <string>

#include "dashboards/reports/standing/trial.hpp"

namespace weft::reports {

/// What a failure is known by: each test that failed, and otherwise its cause with its evidence. Two attempts fail in
/// the same way as far as they share these. Empty for a pass, and where the evidence is a generic line.
std::set<std::string> symptoms_of(const Trial& trial);

}  // namespace weft::reports
