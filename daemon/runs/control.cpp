#include "daemon/runs/control.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/access/permissions.hpp"
#include "daemon/store/jobs.hpp"

namespace weft::daemon {
namespace {

void require_pools(const Config& config, const Caller& caller, const Run& run, const std::string& replacement) {
  std::set<std::string> names;
  for (const Job& job : run.jobs) {
    names.insert(job.pool);
    // The scheduler may move a job to a fallback without asking again.
    names.insert(job.rules->pools.begin(), job.rules->pools.end());
  }
  if (!replacement.empty()) names.insert(replacement);
  for (const auto& name : names) {
    if (const PoolConfig* pool = config.find_pool(name)) require_pool(caller, *pool);
  }
}

}  // namespace

RunRecord RunControl::require_control(const Caller& caller, RunId id) {
  RunRecord run = require_run(*store_.read(), id);
  require_repository(caller, run.repository);
  if (run.was_scheduled()) return run;
  throw Refusal(Refusal::Why::conflict,
                fmt::format("run {} was only recorded from {}, so weft cannot change it", id, run.origin));
}

void RunControl::cancel(const Caller& caller, RunId id) {
  require_control(caller, id);
  engine_.apply_to_run(id, [&](Scheduler& scheduler) { scheduler.cancel(id, "cancelled by " + caller.name); });
}

void RunControl::approve(const Caller& caller, RunId id, const std::string& commit) {
  const RunRecord run = require_control(caller, id);
  // Anyone's pull request can start a workflow, so a workflow cannot vouch for one.
  if (!caller.workflow_repository.empty()) {
    throw Refusal(Refusal::Why::forbidden, "a workflow cannot approve a run; use a token");
  }
  if (!commit.empty() && (commit.size() < 7 || !lower(run.commit).starts_with(lower(commit)))) {
    throw Refusal(Refusal::Why::conflict,
                  fmt::format("run {} is for the commit {}, not {}", id, quote(run.commit), quote(commit)));
  }
  engine_.apply_to_run(id, [&](Scheduler& scheduler) {
    require_pools(config_, caller, *scheduler.find_run(id), "");
    scheduler.approve(id, caller.name);
  });
}

std::vector<JobId> RunControl::rerun(const Caller& caller, RunId id, const RerunChoice& choice) {
  require_control(caller, id);
  const PoolConfig* pool = config_.find_pool(choice.pool);
  if (!choice.pool.empty() && pool == nullptr) {
    throw InputError(
        fmt::format("there is no pool {}; {}", quote(choice.pool), suggest(choice.pool, config_.pool_names())));
  }
  const auto with_cause = choice.cause ? jobs_failed_for(*store_.read(), id, *choice.cause) : std::vector<JobId>();
  std::vector<JobId> queued;
  engine_.apply_to_run(id, [&](Scheduler& scheduler) {
    const Run& run = *scheduler.find_run(id);
    const std::vector<JobId> jobs = chosen_jobs(run, choice, {with_cause.begin(), with_cause.end()});
    check_needs(run, jobs, choice);
    if (pool != nullptr) check_move(run, jobs, *pool, choice.force);
    require_pools(config_, caller, run, choice.pool);
    queued = scheduler.rerun(id, jobs, choice.pool, inputs_.repeated_with(run, jobs));
  });
  return queued;
}

}  // namespace weft::daemon
