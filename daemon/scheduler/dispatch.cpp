// Which lane gets the next free session, and which job a session takes.
#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/scheduler/scheduler.hpp"

namespace weft::daemon {

// A stored run may name a pool that the configuration has since lost.
Scheduler::PoolState& Scheduler::pool_state(const std::string& name) {
  const auto found = pools_.find(name);
  if (found != pools_.end()) return found->second;
  return pools_[name] = {.config = {.name = name, .kind = PoolKind::external}, .configured = false};
}

void Scheduler::update_demand(Run& run, uint32_t index) {
  Lane& lane = run.lanes[index];
  const bool wants = !lane.ready.empty() && lane.session == 0;
  if (wants == lane.wanted_since.has_value()) return;
  auto& demand = pool_state(lane.pool).demand;
  if (wants) {
    lane.wanted_since = now_;
    demand[run.id].insert(index);
    if (!run.turns.contains(lane.pool)) {
      run.turns[lane.pool] = {++turn_, now_};
      effects_.queues.insert(run.id);
    }
    if (!lane.share.empty()) run.unserved_shares[{lane.pool, lane.share}].insert(index);
    return;
  }
  lane.wanted_since.reset();
  demand.at(run.id).erase(index);
  if (demand.at(run.id).empty()) {
    demand.erase(run.id);
    run.turns.erase(lane.pool);
    effects_.queues.insert(run.id);
  }
  if (!lane.share.empty()) run.unserved_shares[{lane.pool, lane.share}].erase(index);
}

void Scheduler::restart_wait(Run& run, const std::string& pool) {
  const auto turn = run.turns.find(pool);
  if (turn == run.turns.end()) return;
  turn->second.since = now_;
  effects_.queues.insert(run.id);
}

bool Scheduler::has_room(const PoolState& pool) const {
  const PoolConfig& config = pool.config;
  if (pool.load.open >= config.sessions) return false;
  const auto used = capacity_used_.find(config.capacity_group.empty() ? config.name : config.capacity_group);
  if (used == capacity_used_.end()) return true;
  const auto fits = [&](auto Resources::* kind) {
    return config.capacity.*kind == 0 || used->second.*kind + config.runner.*kind <= config.capacity.*kind;
  };
  return fits(&Resources::cpus) && fits(&Resources::memory) && fits(&Resources::gpus);
}

void Scheduler::count_session(const Session& session, int sign) {
  PoolState& pool = pool_state(session.pool);
  pool.load.open += sign;
  pool.open_by_run[session.run] += sign;
  if (pool.open_by_run[session.run] == 0) pool.open_by_run.erase(session.run);
  Resources& used = capacity_used_[pool.config.capacity_group.empty() ? session.pool : pool.config.capacity_group];
  used.cpus += sign * pool.config.runner.cpus;
  used.memory += sign * pool.config.runner.memory;
  used.gpus += sign * pool.config.runner.gpus;
}

// The run with the fewest open sessions goes first, and among equals the one that has waited longest.
bool Scheduler::serve_one(PoolState& pool) {
  if (pool.demand.empty() || !pool.config.abilities().starts_runners || !has_room(pool)) return false;
  const std::string& name = pool.config.name;
  const auto sessions_of = [&](RunId id) {
    const auto open = pool.open_by_run.find(id);
    return open == pool.open_by_run.end() ? 0 : open->second;
  };
  RunId chosen = pool.demand.begin()->first;
  int fewest = sessions_of(chosen);
  for (const auto& [id, lanes] : pool.demand) {
    const int open = sessions_of(id);
    if (open > fewest) continue;
    if (open == fewest && runs_.at(id).turns.at(name).number >= runs_.at(chosen).turns.at(name).number) continue;
    chosen = id;
    fewest = open;
  }
  Run& run = runs_.at(chosen);
  run.turns[name] = {++turn_, now_};
  effects_.queues.insert(run.id);
  Session& session = open_session(run, *pool.demand.at(chosen).begin());
  // Without an agent to ask for it, the job has to travel with the dispatch.
  if (pool.config.agentless) begin_attempt(run, run.lanes[session.lane].ready.begin()->second, session);
  effects_.actions.push_back({Effects::Action::Kind::start, session.id});
  return true;
}

Session& Scheduler::add_session(Run& run, uint32_t lane) {
  const SessionId id = ++last_session_;
  Session& session = sessions_[id];
  session.id = id;
  session.run = run.id;
  session.pool = run.lanes[lane].pool;
  session.lane = lane;
  session.key = fmt::format("{}-{}", key_prefix_, id);
  session.created_at = now_;
  session.heard_at = now_;
  run.sessions.insert(id);
  count_session(session, 1);
  effects_.sessions.insert(id);
  return session;
}

Session& Scheduler::open_session(Run& run, uint32_t lane) {
  Session& session = add_session(run, lane);
  run.lanes[lane].session = session.id;
  update_demand(run, lane);
  return session;
}

std::optional<uint32_t> Scheduler::pick_job(Run& run, const Session& session, std::optional<Duration> time_left) {
  // Looking further would make a long queue slow every job down.
  constexpr int kJobsToLookAt = 64;
  int looked = 0;
  const auto first_fit = [&](const Lane& lane) -> std::optional<uint32_t> {
    for (const auto& [order, index] : lane.ready) {
      // No session has more time than a fresh one, so that takes even a job that was forced.
      if (session.carried == 0 || !time_left || run.jobs[index].estimate < *time_left) return index;
      if (++looked >= kJobsToLookAt) break;
    }
    return std::nullopt;
  };
  const Lane& own = run.lanes[session.lane];
  if (const auto index = first_fit(own)) return index;
  // With time to spare it takes over jobs of its group that would otherwise cost a session.
  const PoolAbilities pool = abilities(session.pool);
  if (own.share.empty() || !pool.starts_runners || pool.sizes_each_session) return std::nullopt;
  for (const uint32_t lane : run.unserved_shares[{own.pool, own.share}]) {
    if (looked >= kJobsToLookAt) break;
    if (const auto index = first_fit(run.lanes[lane])) return index;
  }
  return std::nullopt;
}

// Between jobs a run gives up one of several sessions to a run that has waited a while for its first.
bool Scheduler::should_yield(const Session& session) {
  PoolState& pool = pool_state(session.pool);
  if (session.carried == 0 || !pool.config.abilities().starts_runners || pool.open_by_run[session.run] < 2)
    return false;
  for (const auto& [id, lanes] : pool.demand) {
    if (pool.open_by_run.contains(id)) continue;
    Run& waiting = runs_.at(id);
    if (now_ - waiting.turns.at(session.pool).since < std::chrono::minutes(1)) continue;
    restart_wait(waiting, session.pool);
    return true;
  }
  return false;
}

// Lanes that wait for a runner which weft cannot start itself.
void Scheduler::fail_unserved(PoolState& pool) {
  std::vector<std::pair<RunId, uint32_t>> overdue;
  for (const auto& [id, lanes] : pool.demand) {
    // A workflow that limits its parallel jobs is slow, not gone.
    if (pool.configured && pool.open_by_run.contains(id)) continue;
    const Run& run = runs_.at(id);
    for (const uint32_t lane : lanes) {
      const Time since = std::max(run.turns.at(pool.config.name).since, *run.lanes[lane].wanted_since);
      if (!pool.configured || now_ - since > pool.config.start_timeout) overdue.emplace_back(id, lane);
    }
  }
  for (const auto& [id, lane] : overdue) {
    fail_lane(runs_.at(id), lane, nullptr,
              pool.configured ? fmt::format("no agent called in for share {} within {}", lane,
                                            format_duration(pool.config.start_timeout))
                              : fmt::format("the pool {} is no longer in weftd.yml", quote(pool.config.name)));
  }
}

}  // namespace weft::daemon
