#include "matrix/planning/legs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "matrix/planning/pools.hpp"

namespace weft::matrix {

Course course_on(const PoolConfig& pool, Duration alone, Duration setup, int spread) {
  const int runners = pool.abilities().starts_runners ? std::clamp(spread, 1, std::max(pool.sessions, 1)) : 1;
  Course course{.length = (alone + Duration(runners - 1)) / runners, .helpers = runners - 1};
  const auto usable = usable_time(pool);
  if (!usable || course.length + setup <= *usable) return course;
  const Duration room = *usable - setup;
  course.legs = room > Duration(0) ? (course.length + room - Duration(1)) / room : INT32_MAX;
  return course;
}

std::string keys_that_fit(const PoolConfig& pool, Duration alone, Duration setup, const Work& work) {
  if (pool.agentless) return "";
  std::vector<std::string> keys;
  const int64_t legs = course_on(pool, alone, setup, work.spread).legs;
  if (legs <= kMostLegs) keys.push_back(fmt::format("`resume: {}`", legs));
  for (int spread = work.spread + 1; spread <= std::min(pool.sessions, kMostSpread); ++spread) {
    if (course_on(pool, alone, setup, spread).legs > work.resume) continue;
    keys.push_back(fmt::format("`spread: {}`", spread));
    break;
  }
  return keys.empty() ? "" : "set " + join(keys, " or ");
}

}  // namespace weft::matrix
