#pragma once

#include <string>
#include <vector>

#include "daemon/base/ids.hpp"

namespace weft::daemon {

/// Jobs of one run and pool that wait for the same thing.
struct Wait {
  enum class Reason { approval, needs, retry, sessions, capacity, provider, runner, turn, reuse };

  RunId run = 0;
  std::string pool;
  Reason reason = Reason::runner;
  std::string detail;  ///< goes on from "it waits for"
  std::vector<JobId> jobs;
};

std::string to_string(Wait::Reason reason);

}  // namespace weft::daemon
