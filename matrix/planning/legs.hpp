#pragma once

#include <string>

#include "common/pool_config.hpp"

namespace weft::matrix {

/// How a job goes on one pool. Its whole time is taken to be compiles, which spread evenly.
struct Course {
  Duration length{0};  ///< of all its legs, without their setups
  int64_t legs = 1;    ///< that it needs, which may be more than it may take
  int helpers = 0;
};

/// `alone` is the job's time on one runner.
Course course_on(const PoolConfig& pool, Duration alone, Duration setup, int spread);

/// Such as "add `resume: 3`, or `spread: 3`"; empty where neither would make it fit.
std::string keys_that_fit(const PoolConfig& pool, Duration alone, Duration setup, const Work& work);

}  // namespace weft::matrix
