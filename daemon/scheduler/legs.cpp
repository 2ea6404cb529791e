// An attempt that takes several sessions: legs one after another, and helpers beside each.
#include <fmt/format.h>

#include "daemon/scheduler/scheduler.hpp"

namespace weft::daemon {
namespace {

const std::string& capacity_group_of(const PoolConfig& pool) {
  return pool.capacity_group.empty() ? pool.name : pool.capacity_group;
}

}  // namespace

void Scheduler::record_leg(const Run& run, uint32_t index, const Session& session,
                           std::optional<protocol::Report> report) {
  const Job& job = run.jobs[index];
  if (job.work->resume == 1 && job.work->spread == 1) return;
  const bool helper = session.helps != 0;
  effects_.legs.push_back({.run = run.id,
                           .job = index,
                           .attempt = job.attempt,
                           .number = job.leg,
                           .session = session.id,
                           .helper = helper,
                           .queued_at = helper ? session.created_at : job.since,
                           .at = now_,
                           .report = std::move(report)});
}

void Scheduler::begin_leg(Run& run, uint32_t index, const Session& session) {
  record_leg(run, index, session);
  if (abilities(session.pool).starts_runners) want_helpers(run, index, run.jobs[index].work->spread - 1);
}

// Returns whether the attempt goes on in another session.
bool Scheduler::end_leg(Run& run, uint32_t index, const Session& session, const protocol::Report& report) {
  Job& job = run.jobs[index];
  record_leg(run, index, session, report);
  dismiss_helpers(run, index);
  const bool interrupted = report.goes_on || (report.cause == Cause::runner_lost && report.retry);
  if (!interrupted || report.state != State::failed || run.cancelled || job.leg >= job.work->resume) return false;
  count_job(run, index, -1);
  job.between_legs = true;
  job.since = {};
  job.reason = fmt::format("leg {} of at most {} waits for {}", job.leg + 1, job.work->resume,
                           abilities(job.pool).starts_runners ? "a session" : "its row to be run again");
  count_job(run, index, 1);
  offer(run, index);
  effects_.runs.insert(run.id);
  return true;
}

void Scheduler::want_helpers(Run& run, uint32_t index, int count) {
  if (count == run.jobs[index].helpers_wanted) return;
  run.jobs[index].helpers_wanted = count;
  if (count > 0) {
    wanting_helpers_.emplace(run.id, index);
  } else {
    wanting_helpers_.erase({run.id, index});
  }
  effects_.jobs.emplace(run.id, index);
}

// Each leg gets fresh helpers: these began with it, and are as near their cap.
void Scheduler::dismiss_helpers(Run& run, uint32_t index) {
  if (run.jobs[index].work->spread == 1) return;
  want_helpers(run, index, 0);
  for (const SessionId id : run.sessions) {
    Session& session = sessions_.at(id);
    if (session.helps != run.first_job + index || session.phase >= Session::Phase::closing) continue;
    close(session, Effects::Action::Kind::abort, "the leg that it helped has ended");
  }
}

bool Scheduler::keeps_a_lane_waiting(const PoolState& pool) const {
  return std::ranges::any_of(pools_, [&](const auto& entry) {
    const PoolState& other = entry.second;
    const bool competes = &other == &pool || (other.load.open < other.config.sessions &&
                                              capacity_group_of(other.config) == capacity_group_of(pool.config));
    return competes && !other.demand.empty() && other.config.abilities().starts_runners;
  });
}

// Helpers get only the room that no job is waiting for, one for each job in turn.
void Scheduler::open_helpers() {
  for (bool opened = true; opened;) {
    opened = false;
    for (const auto& [id, index] : std::set(wanting_helpers_)) {
      Run& run = runs_.at(id);
      const Job& job = run.jobs[index];
      const PoolState& pool = pool_state(job.pool);
      if (run.cancelled || !has_room(pool) || keeps_a_lane_waiting(pool)) continue;
      Session& session = add_session(run, job.lane);
      session.helps = run.first_job + index;
      helpers_.insert(session.id);
      effects_.actions.push_back({Effects::Action::Kind::start, session.id});
      want_helpers(run, index, job.helpers_wanted - 1);
      opened = true;
    }
  }
}

// One helper goes for each lane that it keeps waiting, the newest first. It comes back when there is room.
void Scheduler::yield_helpers() {
  if (helpers_.empty()) return;
  for (auto& [name, pool] : pools_) {
    if (pool.demand.empty() || !pool.config.abilities().starts_runners) continue;
    int64_t waiting = 0;
    for (const auto& [id, lanes] : pool.demand) waiting += std::ssize(lanes);
    std::vector<SessionId> in_the_way;
    for (const auto& [id, session] : sessions_) {
      const bool takes_its_capacity =
          pool.load.open < pool.config.sessions &&
          capacity_group_of(pool_state(session.pool).config) == capacity_group_of(pool.config);
      if (session.pool != name && !takes_its_capacity) continue;
      if (session.phase == Session::Phase::closing) --waiting;
      if (session.phase < Session::Phase::closing && session.helps != 0) in_the_way.push_back(id);
    }
    for (; waiting > 0 && !in_the_way.empty(); --waiting) {
      Session& helper = sessions_.at(in_the_way.back());
      in_the_way.pop_back();
      Run& run = runs_.at(helper.run);
      const uint32_t index = helper.helps - run.first_job;
      close(helper, Effects::Action::Kind::abort, "it gave way to another job");
      want_helpers(run, index, run.jobs[index].helpers_wanted + 1);
    }
  }
}

Scheduler::Next Scheduler::next_for_helper(Session& session, bool leaving) {
  if (leaving) {
    lose(session, Cause::runner_lost, "the agent left before its work was done", false);
    return {};
  }
  if (session.carried == 0) {
    session.carried = 1;
    effects_.sessions.insert(session.id);
    const Run& run = runs_.at(session.run);
    record_leg(run, session.helps - run.first_job, session);
  }
  protocol::Assignment job = assignment(session);
  job.leg.helper = true;
  job.work.steps.resize(std::min(job.work.steps.size(), job.work.helped_steps.value_or(SIZE_MAX)));
  job.work.secrets.clear();
  job.work.artifacts.clear();
  job.work.keep.clear();
  job.work.env.emplace_back("WEFT_HELPER", "1");
  return {job};
}

// Whatever became of its script, another helper would come to the same.
void Scheduler::finish_helper(Session& session, const protocol::Report& report) {
  Run& run = runs_.at(session.run);
  const uint32_t index = session.helps - run.first_job;
  record_leg(run, index, session, report);
  if (report.cause != Cause::runner_lost) want_helpers(run, index, 0);
  close(session, Effects::Action::Kind::release,
        report.state == State::failed ? "the helper failed: " + report.evidence : "no compile was left for it");
}

}  // namespace weft::daemon
