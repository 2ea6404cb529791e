#pragma once

#include "daemon/store/jobs.hpp"

namespace weft::daemon {

struct Gate {
  /// Only if the run has ended, is whole, and every planned job passed or was allowed to fail, on the
  /// run's own code.
  bool passed = false;
  RunId run = 0;
  State state = State::queued;
  std::string detail;
  std::vector<JobRecord> jobs;  ///< the first of those that fail it
};

/// Throws Refusal where there is no such run.
Gate judge_run(Database& database, RunId id);

/// The run's page, for a daemon that is reached at `url`.
std::string run_url(const std::string& url, RunId id);

}  // namespace weft::daemon
