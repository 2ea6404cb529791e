#pragma once

#include <string>
#include <vector>

#include "common/work.hpp"

namespace weft::reports {

/// The likely culprit: a matrix value, or else a pair, that every failed row has and no passed row does. Empty where
/// there is none, or no row passed.
Values telling_values(const std::vector<const Values*>& failed, const std::vector<const Values*>& passed);

/// As that, or else several values of one axis, alone or beside a value that every failed row has.
Values telling_choice(const std::vector<const Values*>& failed, const std::vector<const Values*>& passed);

/// "python=3.13 and os=win", for the failed ones among a run's jobs. Empty for fewer than two.
std::string shared_values_text(const std::vector<const Json*>& jobs);

}  // namespace weft::reports
