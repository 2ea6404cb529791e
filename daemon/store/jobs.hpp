#pragma once

#include <vector>

#include "daemon/store/attempts.hpp"

namespace weft::daemon {

struct JobRecord {
  JobId id = 0;
  RunId run = 0;
  std::string name;
  std::string task;
  Values matrix;
  State state = State::queued;
  std::string reason;
  bool allowed = false;  ///< it failed, and was allowed to
  int attempt = 0;       ///< the newest; 0 before the first
  std::string pool;
  std::optional<Time> ready_at;
  Duration estimate{0};
  Duration usual{0};
  /// The attempt that gave it its state. A job that is queued again does not show its last outcome as its own.
  std::optional<AttemptOutcome> outcome;
};

/// Both throw Refusal where there is none.
JobRecord require_job(Database& database, JobId id);
JobId require_job_named(Database& database, RunId run, const std::string& name);

/// In the plan's order.
std::vector<JobRecord> list_jobs(Database& database, RunId run, JobId after, int64_t most);
/// Those that neither passed nor were allowed to fail; failed ones first.
std::vector<JobRecord> unsatisfied_jobs(Database& database, RunId run, int64_t most);
std::vector<JobId> jobs_failed_for(Database& database, RunId run, Cause cause);

struct RunNeeds {
  struct Waiter {
    JobId job = 0;
    std::vector<uint32_t> sets;
  };
  std::vector<std::vector<JobId>> sets;
  std::vector<Waiter> waiters;
};

RunNeeds needs_of_run(Database& database, RunId run);
/// In order, each once.
std::vector<JobId> needs_of_job(Database& database, JobId job);

struct PlannedWork {
  Work work;
  Resources resources;
};

/// Throws Refusal for a job that was imported or recorded, and so has no plan.
PlannedWork require_work(Database& database, JobId job);

}  // namespace weft::daemon
