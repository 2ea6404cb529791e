// Why jobs wait, read from the same state that decides when they start.
#include <fmt/format.h>

#include <array>

#include "common/text.hpp"
#include "daemon/scheduler/scheduler.hpp"

namespace weft::daemon {
namespace {

using Reason = Wait::Reason;

Wait waiting_for(Reason reason, std::string detail) { return {.reason = reason, .detail = std::move(detail)}; }

Wait wait_for_needs(const Run& run, const NeedSet& set) {
  const uint32_t first = *std::ranges::find_if(set.jobs, [&](uint32_t job) { return !run.jobs[job].satisfies(); });
  const std::string others = set.open > 1 ? " and " + counted(set.open - 1, "other job") : "";
  return waiting_for(Reason::needs, run.jobs[first].name + others);
}

std::string capacity_in_use(const PoolConfig& pool, const Resources& used) {
  const auto is_short = [&](auto Resources::* kind) {
    return pool.capacity.*kind > 0 && used.*kind + pool.runner.*kind > pool.capacity.*kind;
  };
  if (is_short(&Resources::cpus))
    return fmt::format("{} of {} cpus are in use, and a runner takes {}", used.cpus, pool.capacity.cpus,
                       pool.runner.cpus);
  if (is_short(&Resources::gpus))
    return fmt::format("{} of {} gpus are in use, and a runner takes {}", used.gpus, pool.capacity.gpus,
                       pool.runner.gpus);
  return fmt::format("{} of {} of memory is in use, and a runner takes {}", format_size(used.memory),
                     format_size(pool.capacity.memory), format_size(pool.runner.memory));
}

}  // namespace

std::string to_string(Wait::Reason reason) {
  constexpr std::array kNames{"approval", "needs",  "retry", "sessions", "capacity",
                              "provider", "runner", "turn",  "reuse"};
  return kNames.at(static_cast<size_t>(reason));
}

void Scheduler::set_trouble(SessionId id, std::string trouble) {
  troubles_.erase(id);
  if (!trouble.empty() && sessions_.contains(id)) troubles_[id] = std::move(trouble);
}

std::vector<Wait> Scheduler::waits(RunId id) const {
  std::vector<Wait> found;
  for (const auto& [own, run] : runs_) {
    if (id == 0 || id == own) add_waits(run, found);
  }
  std::ranges::sort(found, {}, [](const Wait& wait) { return wait.jobs.front(); });
  return found;
}

void Scheduler::add_waits(const Run& run, std::vector<Wait>& waits) const {
  std::map<std::pair<std::string, std::string>, size_t> places;
  const auto add = [&](uint32_t index, const Wait& wait) {
    const std::string& pool = run.jobs[index].pool;
    const auto [place, is_new] = places.try_emplace({pool, wait.detail}, waits.size());
    if (is_new) waits.push_back({run.id, pool, wait.reason, wait.detail});
    waits[place->second].jobs.push_back(run.first_job + index);
  };
  // Many jobs have the same needs, and many lanes the same pool: each is looked at once.
  std::map<uint32_t, Wait> of_set;
  std::map<std::pair<std::string_view, SessionId>, Wait> of_session;
  for (uint32_t index = 0; index < run.jobs.size(); ++index) {
    const Job& job = run.jobs[index];
    const Lane& lane = run.lanes[job.lane];
    if (job.state == State::held) {
      add(index, waiting_for(Reason::approval, "approval"));
    } else if (!job.waits_for_session()) {
      // An agentless job counts as running from its dispatch.
      const Session* session = job.state == State::running ? find_session(lane.session) : nullptr;
      if (session != nullptr && session->phase == Session::Phase::starting) add(index, wait_for_runner(*session));
    } else if (job.open_needs > 0 && !job.between_legs) {
      const uint32_t set = *std::ranges::find_if(job.needs, [&](uint32_t one) { return run.need_sets[one].open > 0; });
      if (!of_set.contains(set)) of_set[set] = wait_for_needs(run, run.need_sets[set]);
      add(index, of_set.at(set));
    } else if (job.may_be_reused()) {
      add(index, waiting_for(Reason::reuse, "the search for an earlier result"));
    } else if (!lane.ready.contains({job.order, index})) {
      add(index, waiting_for(Reason::retry, "the pause before its retry"));
    } else {
      const auto [known, is_new] = of_session.try_emplace({lane.pool, lane.session});
      if (is_new) known->second = wait_of_lane(lane);
      add(index, known->second);
    }
  }
}

Wait Scheduler::wait_of_lane(const Lane& lane) const {
  if (const Session* session = find_session(lane.session)) {
    if (session->phase == Session::Phase::starting) return wait_for_runner(*session);
    return waiting_for(Reason::turn, "the jobs before it in its session");
  }
  const PoolState& pool = pools_.at(lane.pool);
  if (!has_room(pool)) return wait_for_room(pool);
  return waiting_for(Reason::runner, "its workflow to send a runner to the pool " + lane.pool);
}

Wait Scheduler::wait_for_runner(const Session& session) const {
  if (const auto trouble = troubles_.find(session.id); trouble != troubles_.end())
    return waiting_for(Reason::provider, fmt::format("the provider of the pool {}: {}", session.pool, trouble->second));
  return waiting_for(Reason::runner, fmt::format("a runner of the pool {} to {}", session.pool,
                                                 session.started_at ? "call in" : "start"));
}

Wait Scheduler::wait_for_room(const PoolState& pool) const {
  const PoolConfig& config = pool.config;
  // A place that the provider can neither fill nor free makes the pool look full.
  for (const auto& [id, trouble] : troubles_) {
    const Session& session = sessions_.at(id);
    if (session.pool == config.name && session.phase != Session::Phase::running) return wait_for_runner(session);
  }
  if (pool.load.open >= config.sessions) {
    return waiting_for(Reason::sessions, fmt::format("the pool {}, which is full: {} of {} open", config.name,
                                                     pool.load.open, counted(config.sessions, "session")));
  }
  const std::string& group = config.capacity_group.empty() ? config.name : config.capacity_group;
  return waiting_for(Reason::capacity,
                     fmt::format("the `capacity` of {}: {}", group, capacity_in_use(config, capacity_used_.at(group))));
}

}  // namespace weft::daemon
