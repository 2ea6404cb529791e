#pragma once

#include "daemon/scheduler/records.hpp"

/// Which jobs a rerun repeats. These throw InputError or Refusal.
namespace weft::daemon {

struct RerunChoice {
  std::set<JobId> jobs;
  Values where;
  std::optional<Cause> cause;
  bool failed = false;  ///< implied without `jobs` and `where`
  std::string pool;     ///< moves them there
  bool force = false;   ///< even if its runners are too small
};

/// In order. `with_cause` has the jobs that failed for the chosen cause.
std::vector<JobId> chosen_jobs(const Run& run, const RerunChoice& choice, const std::set<JobId>& with_cause);

/// A job that was asked for by name, or has a pass to lose, must not merely turn into a skipped one.
void check_needs(const Run& run, const std::vector<JobId>& jobs, const RerunChoice& choice);

void check_move(const Run& run, const std::vector<JobId>& jobs, const PoolConfig& pool, bool force);

}  // namespace weft::daemon
