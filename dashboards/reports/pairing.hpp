#pragma once

#include <array>
#include <string>
#include <vector>

#include "dashboards/reports/observation.hpp"

namespace weft::reports {

/// What differs between the two sides.
struct Contrast {
  std::string by;  ///< an axis, a parameter, "pool", "commit" or "run"
  std::string a;
  std::string b;
};

/// An observation's value for an axis or a parameter; else for "pool", "commit", "task" or "run".
std::optional<std::string> value_of(const Observation& observation, const std::string& key);

using Sample = std::vector<const Observation*>;

/// Attempts that are alike in all but the contrast. Side a comes first.
struct Pair {
  std::array<Sample, 2> sides;
  std::array<int, 2> capped{};  ///< attempts that the cap or a timeout ended
};

struct LeftOut {
  const Observation* observation = nullptr;
  std::string reason;
};

/// A job that never ran out of time on one side, and on the other did so at least every second time.
struct Breach {
  const Observation* observation = nullptr;  ///< its newest attempt that ran out of time
  size_t side = 0;
};

struct Pairing {
  std::vector<Pair> pairs;  ///< each has a sample on both sides
  std::vector<LeftOut> left_out;
  std::vector<Breach> breaches;
  std::array<int, 2> capped{};  ///< also of jobs that have no pair
};

/// The observations come newest first, and must outlive the result.
Pairing pair_like_jobs(const std::vector<Observation>& observations, const Contrast& contrast);

}  // namespace weft::reports
