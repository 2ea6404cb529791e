// A job's state, and everything that is counted or queued by it.
#include <fmt/format.h>

#include "daemon/scheduler/scheduler.hpp"

namespace weft::daemon {

// The one function that changes a job's state.
void Scheduler::set_state(Run& run, uint32_t index, State state, std::string reason, bool allowed) {
  Job& job = run.jobs[index];
  const bool satisfied = job.satisfies();
  withdraw(run, index);
  count_job(run, index, -1);
  job.state = state;
  job.between_legs = false;
  job.reason = std::move(reason);
  job.allowed = allowed;
  if (state != State::running) job.since = {};
  count_job(run, index, 1);
  offer(run, index);
  effects_.jobs.emplace(run.id, index);
  effects_.runs.insert(run.id);
  if (satisfied == job.satisfies()) return;
  for (const uint32_t member : run.member_of[index]) count_need(run, run.need_sets[member], job.satisfies());
}

// One job of the set has come to satisfy its waiters, or has ceased to.
void Scheduler::count_need(Run& run, NeedSet& set, bool satisfied) {
  const int change = satisfied ? -1 : 1;
  const bool was_open = set.open > 0;
  set.open += change;
  const bool is_open = set.open > 0;
  if (is_open == was_open) return;
  for (const uint32_t waiter : set.waiters) {
    withdraw(run, waiter);
    run.jobs[waiter].open_needs += change;
    offer(run, waiter);
  }
}

void Scheduler::count_job(Run& run, uint32_t index, int sign) {
  const Job& job = run.jobs[index];
  run.counts[static_cast<size_t>(job.state)] += sign;
  run.lanes[job.lane].jobs += sign;
  if (job.allowed) run.allowed += sign;
  if (job.waits_for_session()) run.lanes[job.lane].queued += sign;
  if (has_ended(job.state) && !job.satisfies()) run.lanes[job.lane].failed += sign;
}

// Puts a job that nothing holds back into its lane's queue.
void Scheduler::offer(Run& run, uint32_t index) {
  Job& job = run.jobs[index];
  if (!job.waits_for_session() || (job.open_needs > 0 && !job.between_legs)) return;
  if (job.not_before > now_) {
    delayed_.emplace(job.not_before, run.id, index);
    return;
  }
  if (job.since == Time{}) {
    job.since = now_;
    effects_.jobs.emplace(run.id, index);
  }
  if (job.may_be_reused()) {
    awaiting_reuse_.emplace(run.id, index);
    return;
  }
  run.lanes[job.lane].ready.emplace(job.order, index);
  ++pool_state(job.pool).load.waiting_jobs;
  update_demand(run, job.lane);
}

void Scheduler::withdraw(Run& run, uint32_t index) {
  const Job& job = run.jobs[index];
  delayed_.erase({job.not_before, run.id, index});
  awaiting_reuse_.erase({run.id, index});
  if (run.lanes[job.lane].ready.erase({job.order, index}) == 0) return;
  --pool_state(job.pool).load.waiting_jobs;
  update_demand(run, job.lane);
}

// A loop and not recursion: a chain of needs may be as long as the run.
void Scheduler::skip_waiters(Run& run, uint32_t index) {
  std::vector<uint32_t> broken{index};
  while (!broken.empty()) {
    const uint32_t need = broken.back();
    broken.pop_back();
    for (const uint32_t member : run.member_of[need]) {
      NeedSet& set = run.need_sets[member];
      if (set.broken) continue;
      set.broken = true;
      const State state = run.jobs[need].state;
      const std::string reason = fmt::format("it needs {}, which {}{}", run.jobs[need].name,
                                             state == State::failed ? "" : "was ", to_string(state));
      for (const uint32_t waiter : set.waiters) {
        if (run.jobs[waiter].state >= State::running) continue;
        set_state(run, waiter, State::skipped, reason);
        broken.push_back(waiter);
      }
    }
  }
}

// `lane` may be the next new one.
void Scheduler::move_to_lane(Run& run, uint32_t index, uint32_t lane, const std::string& pool) {
  Job& job = run.jobs[index];
  withdraw(run, index);
  count_job(run, index, -1);
  if (run.lanes[job.lane].jobs == 0) run.lanes[job.lane].share.clear();
  if (lane == run.lanes.size()) run.lanes.push_back({.pool = pool});
  run.lanes[lane].make_room_for(job);
  // With no `share`, no other session takes the job and its session takes no other lane's.
  job.share.clear();
  job.lane = lane;
  job.pool = pool;
  count_job(run, index, 1);
  offer(run, index);
  effects_.jobs.emplace(run.id, index);
}

void Scheduler::update_run_state(Run& run) {
  State state = State::failed;
  if (run.count(State::held) > 0) {
    state = State::held;
  } else if (run.count(State::queued) + run.count(State::running) > 0) {
    const bool begun = run.state == State::running || run.count(State::queued) < run.jobs.size();
    state = begun ? State::running : State::queued;
  } else if (run.jobs.empty()) {
    state = run.allow_empty ? State::passed : State::failed;
    if (!run.allow_empty) run.reason = "the plan has no jobs; set `allow-empty` if that is meant";
  } else if (run.count(State::passed) + run.allowed == run.jobs.size()) {
    state = State::passed;
  } else if (run.cancelled || (run.count(State::cancelled) > 0 && run.count(State::failed) == run.allowed)) {
    state = State::cancelled;
  }
  if (state == run.state) return;
  run.state = state;
  run.ended_at = has_ended(state) ? std::optional(now_) : std::nullopt;
  effects_.moved_runs.insert(run.id);
}

}  // namespace weft::daemon
