// The start and end of an attempt, and whether there is another.
#include <fmt/format.h>

#include "daemon/scheduler/scheduler.hpp"
#include "matrix/planning/pool_fit.hpp"

namespace weft::daemon {

void Scheduler::begin_attempt(Run& run, uint32_t index, Session& session) {
  Job& job = run.jobs[index];
  if (job.between_legs) {
    ++job.leg;
    set_state(run, index, State::running);
  } else {
    open_attempt(run, index, session.id);
  }
  session.job = run.first_job + index;
  session.cancel_by.reset();
  ++session.carried;
  effects_.sessions.insert(session.id);
  begin_leg(run, index, session);
}

void Scheduler::open_attempt(Run& run, uint32_t index, SessionId session) {
  Job& job = run.jobs[index];
  set_state(run, index, State::running);
  ++job.attempt;
  job.leg = 1;
  effects_.attempts.push_back({run.id, index, job.attempt, session, job.pool, job.since, now_});
}

bool Scheduler::settle_reuse(RunId id, uint32_t index, std::optional<Reused> reused) {
  if (awaiting_reuse_.erase({id, index}) == 0) return false;
  Run& run = runs_.at(id);
  if (!reused) {
    run.jobs[index].must_run = true;
    // A session of its lane may be waiting for news of the run.
    effects_.runs.insert(id);
    offer(run, index);
    return true;
  }
  open_attempt(run, index, 0);
  end_attempt(run, index, nullptr, {.state = State::passed, .details = reused->details});
  effects_.attempts.back().reused = std::move(reused);
  return true;
}

// Without a session there is no further try.
void Scheduler::end_attempt(Run& run, uint32_t index, const Session* session, protocol::Report report) {
  const Job& job = run.jobs[index];
  if (report.state == State::failed && !report.cause) report.cause = Cause::unknown;
  if (report.state != State::failed) report.cause.reset();
  if (session != nullptr && end_leg(run, index, *session, report)) return;
  effects_.attempts.push_back(
      {run.id, index, job.attempt, session ? session->id : 0, job.pool, job.since, now_, report});
  if (report.state == State::passed) return set_state(run, index, State::passed);
  std::string reason = report.state == State::cancelled ? run.reason : "";
  bool allowed = false;
  if (report.state == State::failed) {
    if (session != nullptr && !run.cancelled && try_again(run, index, *session, report)) return;
    if (report.retry && run.retries_left == 0 && job.retried < job.rules->retries) {
      reason = "not retried: the run has used up its budget of retries";
    }
    const auto within = member_or<std::string>(report.details, "within", "");
    const auto covers_it = [&](Cause chosen) { return covers(chosen, *report.cause, within); };
    allowed = job.rules->allow_any_failure || std::ranges::any_of(job.rules->allowed_causes, covers_it);
  }
  set_state(run, index, report.state, reason, allowed);
  if (!allowed) skip_waiters(run, index);
}

bool Scheduler::try_again(Run& run, uint32_t index, const Session& session, const protocol::Report& report) {
  Job& job = run.jobs[index];
  const Cause cause = *report.cause;
  // Nobody can start another runner on an external pool.
  const bool external = !abilities(job.pool).starts_runners;
  if (job.rules->retries == 0) return false;
  if (cause == Cause::out_of_memory || cause == Cause::session_cap) {
    const bool started_late = session.carried > 1 && !external;
    const PoolConfig* pool = started_late ? find_pool(job.pool) : larger_pool(run, job, cause);
    if (pool == nullptr) return false;
    move_to_lane(run, index, run.lanes.size(), pool->name);
    set_state(run, index, State::queued,
              fmt::format("after {}, tried again {}", to_string(cause),
                          started_late ? "in a session of its own" : "on the larger pool " + pool->name));
    return true;
  }
  if (!report.retry || job.retried >= job.rules->retries || run.retries_left == 0) return false;
  if (external && cause == Cause::runner_lost) return false;
  const Duration longest = std::max<Duration>(retries_.backoff, std::chrono::minutes(10));
  Duration wait = retries_.backoff;
  for (int retry = 0; retry < job.retried; ++retry) wait = std::min(4 * wait, longest);
  ++job.retried;
  --run.retries_left;
  job.not_before = now_ + wait;
  set_state(run, index, State::queued,
            fmt::format("retry {} of {} after {}, with a pause of {}", job.retried, job.rules->retries,
                        to_string(cause), format_duration(wait)));
  return true;
}

// Only pools later in the list count, so each is tried once.
const PoolConfig* Scheduler::larger_pool(const Run& run, const Job& job, Cause cause) const {
  const PoolConfig* current = find_pool(job.pool);
  const auto& listed = job.rules->pools;
  const auto position = std::ranges::find(listed, job.pool);
  if (current == nullptr || position == listed.end()) return nullptr;
  for (auto name = position + 1; name != listed.end(); ++name) {
    const PoolConfig* pool = find_pool(*name);
    if (pool == nullptr || pool == current || !pool->abilities().starts_runners) continue;
    if (matrix::objection_to(*pool, job, run.gives_files_to(job))) continue;
    const Resources& has = pool->runner;
    const bool more_memory = has.memory == 0 || has.memory > current->runner.memory;
    const bool more_time = !pool->cap || (current->cap && *pool->cap > *current->cap) ||
                           (pool->cap == current->cap && has.cpus > current->runner.cpus);
    if (cause == Cause::out_of_memory ? more_memory : more_time) return pool;
  }
  return nullptr;
}

// No runner came, so every job that waits for one gets an attempt that says why.
void Scheduler::fail_lane(Run& run, uint32_t lane, const Session* session, const std::string& evidence) {
  reset_failed_starts(run, lane);
  while (!run.lanes[lane].ready.empty()) {
    const uint32_t index = run.lanes[lane].ready.begin()->second;
    const Job& job = run.jobs[index];
    if (!job.between_legs) open_attempt(run, index, session ? session->id : 0);
    const std::string advice =
        session != nullptr && session->started_at
            ? fmt::format(
                  "A runner of the pool {} started, but did not reach the job. Read its log{}. If its checkout "
                  "failed, see that the commit is pushed. Then `weft rerun {}`.",
                  job.pool, session->url.empty() ? "" : " at " + session->url, run.id)
            : fmt::format(
                  "No runner of the pool {} took the job. Test the pool with `weft pools --check`, "
                  "check its labels and worker, then `weft rerun {}`.",
                  job.pool, run.id);
    end_attempt(run, index, nullptr, {.cause = Cause::runner_lost, .evidence = evidence, .advice = advice});
  }
}

}  // namespace weft::daemon
