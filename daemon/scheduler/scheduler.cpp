// Events about runs, and the passing of time.
#include "daemon/scheduler/scheduler.hpp"

#include <fmt/format.h>

#include <utility>

namespace weft::daemon {

Scheduler::Scheduler(const std::vector<PoolConfig>& pools, RetryPolicy retries, std::string key_prefix,
                     SessionId last_session)
    : retries_(retries), key_prefix_(std::move(key_prefix)), last_session_(last_session) {
  for (const auto& config : pools) pools_[config.name].config = config;
}

int Scheduler::retry_budget(size_t jobs) const { return retries_.budget.value_or(std::max<int>(10, jobs / 4)); }

void Scheduler::add_run(Run added, std::vector<Session> sessions) {
  Run& run = runs_.emplace(added.id, std::move(added)).first->second;
  for (const Job& job : run.jobs) {
    if (job.lane >= run.lanes.size()) run.lanes.resize(job.lane + 1);
    Lane& lane = run.lanes[job.lane];
    lane.pool = job.pool;
    lane.share = job.share;
    lane.make_room_for(job);
  }
  for (const auto& [pool, turn] : run.turns) turn_ = std::max(turn_, turn.number);
  run.member_of.resize(run.jobs.size());
  for (uint32_t set = 0; set < run.need_sets.size(); ++set) {
    for (const uint32_t index : run.need_sets[set].jobs) {
      run.member_of[index].push_back(set);
      if (!run.jobs[index].satisfies()) ++run.need_sets[set].open;
      if (run.jobs[index].keeps_files()) run.need_sets[set].keeps_files = true;
    }
  }
  for (Session& session : sessions) {
    session.heard_at = now_;
    if (session.lane >= run.lanes.size()) run.lanes.resize(session.lane + 1);
    if (session.phase < Session::Phase::closing && session.helps == 0) run.lanes[session.lane].session = session.id;
    if (session.phase < Session::Phase::closing && session.helps != 0) helpers_.insert(session.id);
    run.sessions.insert(session.id);
    count_session(session, 1);
    sessions_.emplace(session.id, std::move(session));
  }
  for (uint32_t index = 0; index < run.jobs.size(); ++index) {
    for (const uint32_t set : run.jobs[index].needs) {
      run.need_sets[set].waiters.push_back(index);
      if (run.need_sets[set].open > 0) ++run.jobs[index].open_needs;
    }
    if (run.jobs[index].helpers_wanted > 0) wanting_helpers_.emplace(run.id, index);
    count_job(run, index, 1);
    offer(run, index);
  }
  effects_.runs.insert(run.id);
}

void Scheduler::cancel(RunId id, const std::string& reason) {
  Run& run = runs_.at(id);
  if (has_ended(run.state) || run.cancelled) return;
  run.cancelled = true;
  run.reason = reason;
  effects_.runs.insert(id);
  for (uint32_t index = 0; index < run.jobs.size(); ++index) {
    if (run.jobs[index].state < State::running) set_state(run, index, State::cancelled, reason);
    if (run.jobs[index].between_legs) end_attempt(run, index, nullptr, {.state = State::cancelled});
  }
  for (const SessionId session_id : std::set(run.sessions)) {
    Session& session = sessions_.at(session_id);
    if (session.phase >= Session::Phase::closing) continue;
    if (session.job != 0 && !pool_state(session.pool).config.agentless) {
      effects_.actions.push_back({Effects::Action::Kind::interrupt, session.id});
      continue;
    }
    if (session.job != 0) end_attempt(run, session.job - run.first_job, &session, {.state = State::cancelled});
    session.job = 0;
    close(session, Effects::Action::Kind::abort, reason);
  }
}

void Scheduler::approve(RunId id, const std::string& by) {
  Run& run = runs_.at(id);
  if (run.state != State::held) {
    throw Refusal(Refusal::Why::conflict,
                  fmt::format("run {} is {}, and only a held run can be approved", id, to_string(run.state)));
  }
  run.approved_by = by;
  run.reason.clear();
  effects_.runs.insert(id);
  for (uint32_t index = 0; index < run.jobs.size(); ++index) {
    if (run.jobs[index].state == State::held) set_state(run, index, State::queued);
  }
}

std::vector<JobId> Scheduler::rerun(RunId id, const std::vector<JobId>& jobs, const std::string& pool,
                                    const std::vector<JobId>& further) {
  Run& run = runs_.at(id);
  if (run.cancelled && !has_ended(run.state)) {
    throw Refusal(Refusal::Why::conflict, fmt::format("run {} is still being cancelled; wait for it to end", id));
  }
  const State start = run.trusted || !run.approved_by.empty() ? State::queued : State::held;
  std::vector<uint32_t> queued;
  const auto requeue = [&](uint32_t index) {
    if (!has_ended(run.jobs.at(index).state)) return;
    run.jobs[index].retried = 0;
    run.jobs[index].not_before = {};
    set_state(run, index, start);
    queued.push_back(index);
  };
  for (const JobId job : jobs) requeue(job - run.first_job);
  for (const JobId job : further) requeue(job - run.first_job);
  if (queued.empty()) return {};
  std::vector<bool> seen(run.need_sets.size());
  for (size_t at = 0; at < queued.size(); ++at) {
    for (const uint32_t set : run.member_of[queued[at]]) {
      if (seen[set]) continue;
      seen[set] = true;
      for (const uint32_t waiter : run.need_sets[set].waiters) {
        if (run.jobs[waiter].state == State::skipped) requeue(waiter);
      }
    }
  }
  // A job that also needs a failure which is not being repeated goes back to skipped.
  for (NeedSet& set : run.need_sets) set.broken = false;
  for (uint32_t index = 0; index < run.jobs.size(); ++index) {
    if (has_ended(run.jobs[index].state) && !run.jobs[index].satisfies()) skip_waiters(run, index);
  }
  std::erase_if(queued, [&](uint32_t index) { return has_ended(run.jobs[index].state); });
  if (queued.empty()) return {};
  std::ranges::sort(queued);
  std::map<uint32_t, uint32_t> new_lanes;
  for (const JobId job : jobs) {
    const uint32_t index = job - run.first_job;
    if (pool.empty() || run.jobs[index].pool == pool || !std::ranges::binary_search(queued, index)) continue;
    const auto lane = new_lanes.try_emplace(run.jobs[index].lane, run.lanes.size()).first->second;
    move_to_lane(run, index, pool_state(pool).config.agentless ? run.lanes.size() : lane, pool);
  }
  run.cancelled = false;
  run.reason.clear();
  run.retries_left = retry_budget(run.jobs.size());
  std::vector<JobId> ids;
  ids.reserve(queued.size());
  for (const uint32_t index : queued) ids.push_back(run.first_job + index);
  return ids;
}

void Scheduler::tick() {
  if (now_ < calm_until_) return;
  for (auto& [id, session] : sessions_) check_overdue(session);
  for (auto& [name, pool] : pools_) {
    if (!pool.config.abilities().starts_runners) fail_unserved(pool);
  }
}

void Scheduler::excuse(Duration absence) {
  for (auto& [id, session] : sessions_) session.heard_at = std::min(now_, session.heard_at + absence);
  calm_until_ = std::max(calm_until_, now_ + std::min<Duration>(absence, std::chrono::seconds(15)));
}

Effects Scheduler::settle() {
  while (!delayed_.empty() && std::get<Time>(*delayed_.begin()) <= now_) {
    const auto [time, run, index] = delayed_.extract(delayed_.begin()).value();
    offer(runs_.at(run), index);
  }
  // One session for each pool in turn, so that pools which share a capacity take turns at it.
  for (bool opened = true; opened;) {
    opened = false;
    for (auto& [name, pool] : pools_) {
      if (serve_one(pool)) opened = true;
    }
  }
  yield_helpers();
  open_helpers();
  for (const RunId id : effects_.runs) update_run_state(runs_.at(id));
  return std::exchange(effects_, {});
}

void Scheduler::forget_ended(const Effects& effects) {
  std::set<RunId> runs = effects.runs;
  for (const SessionId id : effects.sessions) {
    if (sessions_.at(id).phase != Session::Phase::ended) continue;
    runs.insert(sessions_.at(id).run);
    sessions_.erase(id);
    troubles_.erase(id);
  }
  for (const RunId id : runs) {
    if (has_ended(runs_.at(id).state) && runs_.at(id).sessions.empty()) runs_.erase(id);
  }
}

const Run* Scheduler::find_run(RunId id) const {
  const auto found = runs_.find(id);
  return found == runs_.end() ? nullptr : &found->second;
}

const Session* Scheduler::find_session(SessionId id) const {
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? nullptr : &found->second;
}

const PoolConfig* Scheduler::find_pool(const std::string& name) const {
  const auto found = pools_.find(name);
  return found == pools_.end() || !found->second.configured ? nullptr : &found->second.config;
}

Scheduler::Load Scheduler::load(const std::string& pool) const { return pools_.at(pool).load; }

}  // namespace weft::daemon
