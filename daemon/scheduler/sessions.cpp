// A session's life, as its pool and its agent report it.
#include <fmt/format.h>

#include <utility>

#include "daemon/scheduler/scheduler.hpp"

namespace weft::daemon {
namespace {

using Phase = Session::Phase;
using ActionKind = Effects::Action::Kind;

constexpr int kMostFailedStarts = 3;

std::string advice_on_loss(Cause cause) {
  switch (cause) {
    case Cause::session_cap:
      return "The job outlasted its session. Split it, add `resume`, or list a pool with a longer cap.";
    case Cause::out_of_memory: return "The runner ran out of memory. Lower -j, raise `memory`, or list a larger pool.";
    default: return "The runner went away. If it happens again, look at the job's last memory and disk samples.";
  }
}

}  // namespace

Session& Scheduler::live_session(SessionId id) {
  const auto found = sessions_.find(id);
  if (found == sessions_.end() || found->second.phase >= Phase::closing) {
    throw Refusal(Refusal::Why::gone, fmt::format("session {} is over", id));
  }
  found->second.heard_at = now_;
  return found->second;
}

std::optional<Time> Scheduler::deadline(const Session& session) const {
  const auto& cap = pools_.at(session.pool).config.cap;
  return cap && session.started_at ? std::optional(*session.started_at + *cap) : std::nullopt;
}

void Scheduler::launched(SessionId id, const std::string& handle, const std::string& url) {
  if (!sessions_.contains(id)) return;
  sessions_[id].handle = handle;
  sessions_[id].url = url;
  effects_.sessions.insert(id);
}

void Scheduler::runner_started(SessionId id, Time at) {
  if (!sessions_.contains(id)) return;
  Session& session = sessions_[id];
  // The provider's clock is not ours.
  at = std::clamp(at, std::min(session.created_at, now_), now_);
  if (session.started_at && *session.started_at <= at) return;
  session.started_at = at;
  if (session.phase == Phase::starting && pool_state(session.pool).config.agentless) session.phase = Phase::running;
  effects_.sessions.insert(id);
}

void Scheduler::runner_ended(SessionId id, Cause cause, const std::string& evidence, bool for_good) {
  if (!sessions_.contains(id)) return;
  Session& session = sessions_[id];
  if (session.phase < Phase::closing) lose(session, cause, evidence, for_good);
  if (session.phase == Phase::ended) return;
  session.phase = Phase::ended;
  session.ended_at = now_;
  runs_.at(session.run).sessions.erase(id);
  count_session(session, -1);
  effects_.sessions.insert(id);
}

void Scheduler::close(Session& session, ActionKind how, const std::string& reason) {
  Run& run = runs_.at(session.run);
  session.phase = Phase::closing;
  session.reason = reason;
  if (session.helps == 0) {
    run.lanes[session.lane].session = 0;
    update_demand(run, session.lane);
  } else {
    helpers_.erase(session.id);
    record_leg(run, session.helps - run.first_job, session, protocol::Report{.state = State::cancelled});
  }
  effects_.sessions.insert(session.id);
  effects_.actions.push_back({how, session.id});
  if (abilities(session.pool).starts_runners) return;
  restart_wait(run, session.pool);
  runner_ended(session.id, Cause::runner_lost, "", false);
}

void Scheduler::lose(Session& session, Cause cause, const std::string& evidence, bool for_good) {
  Run& run = runs_.at(session.run);
  session.lost = cause != Cause::session_cap;
  if (session.job != 0) {
    const JobId job = std::exchange(session.job, 0);
    end_attempt(run, job - run.first_job, &session,
                {.state = run.cancelled ? State::cancelled : State::failed,
                 .cause = cause,
                 .retry = cause == Cause::runner_lost && !for_good,
                 .evidence = evidence,
                 .advice = run.cancelled ? "" : advice_on_loss(cause),
                 .goes_on = cause == Cause::session_cap});
  } else if (session.carried == 0 && session.helps == 0) {
    ++run.failed_starts[session.lane];
    effects_.queues.insert(run.id);
    if (for_good || run.failed_starts[session.lane] == kMostFailedStarts)
      fail_lane(run, session.lane, &session, evidence);
  }
  close(session, ActionKind::abort, evidence);
}

void Scheduler::reset_failed_starts(Run& run, uint32_t lane) {
  if (run.failed_starts.erase(lane) > 0) effects_.queues.insert(run.id);
}

void Scheduler::check_overdue(Session& session) {
  if (session.phase >= Phase::closing) return;
  const PoolConfig& pool = pool_state(session.pool).config;
  const auto end = deadline(session);
  // The agent's own report says more than this one can, so it gets a moment to arrive.
  const Duration patience = pool.agentless ? 4 * pool.poll + std::chrono::minutes(1) : std::chrono::seconds(3);
  if (session.phase == Phase::starting) {
    if (now_ - session.created_at <= pool.start_timeout) return;
    lose(session, Cause::runner_lost,
         fmt::format("{} within {}", session.started_at ? "the runner's agent did not call in" : "no runner started",
                     format_duration(pool.start_timeout)),
         true);
  } else if (end && now_ > *end + patience) {
    lose(session, Cause::session_cap, fmt::format("the session reached its cap of {}", format_duration(*pool.cap)),
         false);
  } else if (!pool.agentless && now_ - session.heard_at > pool.lease) {
    lose(session, Cause::runner_lost, fmt::format("no heartbeat for {}", format_duration(pool.lease)), false);
  } else if (runs_.at(session.run).cancelled) {
    if (!session.cancel_by) {
      session.cancel_by = now_ + std::chrono::minutes(1);
      effects_.sessions.insert(session.id);
    }
    if (now_ > *session.cancel_by) lose(session, Cause::runner_lost, "the agent did not end the cancelled job", true);
  }
}

// A second agent for a row is a mistake if the first still lives, and a repeat of the row if it was killed.
void Scheduler::settle_rivalry(Session& session, const std::string& rival) {
  const Time came_at = session.rivals.try_emplace(rival, now_).first->second;
  if (session.heard_at > came_at) return;
  const PoolConfig& pool = pool_state(session.pool).config;
  // Between jobs an agent is heard less often.
  const Duration silence =
      session.job != 0 ? 3 * heartbeat_interval(pool) : std::min<Duration>(pool.lease, std::chrono::minutes(1));
  if (now_ < calm_until_ || now_ - session.heard_at <= silence) {
    throw Refusal(Refusal::Why::busy, fmt::format("session {} has an agent, unless it has just died", session.id));
  }
  lose(session, Cause::runner_lost, "its agent fell silent, and another came for the row", false);
}

SessionId Scheduler::open_external(const protocol::Join& join) {
  Run& run = runs_.at(join.run);
  const auto lane = static_cast<uint32_t>(join.share);
  const bool known = join.share >= 0 && static_cast<size_t>(join.share) < run.lanes.size();
  const PoolConfig* pool = known ? find_pool(run.lanes[lane].pool) : nullptr;
  if (pool == nullptr || pool->abilities().starts_runners) {
    throw Refusal(Refusal::Why::conflict, fmt::format("run {} has no share {} on an external pool; take `share` from "
                                                      "GET /api/v1/runs/{}/plan",
                                                      run.id, join.share, run.id));
  }
  if (const SessionId open = run.lanes[lane].session; open != 0 && sessions_.at(open).instance != join.instance) {
    settle_rivalry(sessions_.at(open), join.instance);
  }
  if (run.lanes[lane].session != 0) return run.lanes[lane].session;
  if (!has_room(pools_.at(pool->name))) {
    throw Refusal(Refusal::Why::busy, fmt::format("all sessions of the pool {} are open", pool->name));
  }
  // The provider's own "re-run" button sends a new agent for a share that failed.
  if (run.lanes[lane].failed > 0 && !run.cancelled) {
    std::vector<JobId> failed;
    for (uint32_t index = 0; index < run.jobs.size(); ++index) {
      const Job& job = run.jobs[index];
      if (job.lane == lane && job.state == State::failed && !job.allowed) failed.push_back(run.first_job + index);
    }
    rerun(run.id, failed, "");
  }
  return open_session(run, lane).id;
}

protocol::Welcome Scheduler::join(SessionId id, const protocol::Join& join) {
  const Session* known = find_session(id);
  if (known != nullptr && known->phase == Phase::running && known->instance != join.instance) {
    throw Refusal(Refusal::Why::conflict, fmt::format("session {} already has an agent", id));
  }
  Session& session = live_session(id);
  const PoolConfig& pool = pool_state(session.pool).config;
  if (pool.agentless) throw Refusal(Refusal::Why::conflict, fmt::format("the pool {} is agentless", pool.name));
  if (session.phase == Phase::starting) {
    session.phase = Phase::running;
    session.instance = join.instance;
    session.joined_at = now_;
    Time start = now_ - std::clamp<Duration>(join.runner_age, Duration(0), std::chrono::hours(24 * 365));
    // Only an external runner can be older than its session.
    if (pool.abilities().starts_runners) start = std::max(start, session.created_at);
    session.started_at = std::min(start, session.started_at.value_or(start));
    session.runner = {join.host, join.platform, join.runner};
    effects_.sessions.insert(id);
  }
  const auto end = deadline(session);
  // Slurm allocates what the session's jobs need, which can be less than the pool's largest runner.
  const int allocated =
      pool.abilities().sizes_each_session ? runs_.at(session.run).lanes[session.lane].resources.cpus : 0;
  return {.session = id,
          .time_left = end ? std::optional(*end - now_) : std::nullopt,
          .grace = pool.effective_grace(),
          .heartbeat = heartbeat_interval(pool),
          .source = runs_.at(session.run).source,
          .pool_secrets = pool.secrets,
          .cpus = allocated > 0 ? allocated : pool.runner.cpus,
          .memory = pool.runner.memory};
}

void Scheduler::finish(SessionId id, const protocol::Report& report) {
  if (helpers_.contains(id) && sessions_.at(id).helps == report.job) return finish_helper(sessions_.at(id), report);
  // A report that is repeated, or comes after the attempt was given up, changes nothing.
  if (!carries(id, report.job, report.attempt)) return;
  Session& session = live_session(id);
  Run& run = runs_.at(session.run);
  session.job = 0;
  reset_failed_starts(run, session.lane);
  effects_.sessions.insert(id);
  end_attempt(run, report.job - run.first_job, &session, report);
  session.lost = report.cause == Cause::runner_lost;
  // After these, the runner would fail the next job too.
  const bool spent = report.cause == Cause::session_cap || report.cause == Cause::runner_lost ||
                     (report.cause == Cause::disk_full && abilities(session.pool).starts_runners);
  if (spent || pool_state(session.pool).config.agentless) {
    close(session, ActionKind::release, spent ? to_string(*report.cause) : "");
  }
}

Scheduler::Next Scheduler::next(SessionId id, std::optional<Duration> time_left, bool leaving) {
  const Session* known = find_session(id);
  if (known == nullptr) return {};
  Run& run = runs_.at(known->run);
  if (known->phase >= Phase::closing) return {.failed = run.lanes[known->lane].failed > 0};
  Session& session = live_session(id);
  if (session.helps != 0) return next_for_helper(session, leaving);
  if (leaving && (session.job != 0 || session.carried == 0)) {
    lose(session, Cause::runner_lost, "the agent left before its work was done", false);
    return {.failed = true};
  }
  // The reply that carried this job was lost.
  if (session.job != 0) return {assignment(session)};
  const PoolConfig& pool = pool_state(session.pool).config;
  if (const auto end = deadline(session)) time_left = std::min(*end - now_, time_left.value_or(Duration::max()));
  if (time_left) *time_left -= pool.effective_grace();
  const bool has_time = !time_left || *time_left > Duration(0) || session.carried == 0;
  const Lane& lane = run.lanes[session.lane];
  if (!leaving && has_time && !should_yield(session)) {
    if (const auto index = pick_job(run, session, time_left)) {
      begin_attempt(run, *index, session);
      return {assignment(session)};
    }
    // Other sessions end rather than wait: an idle one costs money, and could hold the place that its need wants.
    const bool pending = lane.queued > lane.ready.size() || run.state == State::held;
    if (!pool.abilities().starts_runners && pending) return {.wait = true};
  }
  close(session, ActionKind::release, lane.ready.empty() ? "" : "its other jobs moved to a new session");
  return {.failed = lane.failed > 0};
}

void Scheduler::heard(SessionId id, Time at) {
  const auto found = sessions_.find(id);
  if (found != sessions_.end()) found->second.heard_at = std::max(found->second.heard_at, at);
}

bool Scheduler::carries(SessionId id, JobId job, int attempt) const {
  const Session* session = find_session(id);
  if (session == nullptr || job == 0 || session->job != job) return false;
  const Run& run = runs_.at(session->run);
  return run.jobs[job - run.first_job].attempt == attempt;
}

protocol::Assignment Scheduler::assignment(const Session& session) const {
  const Run& run = runs_.at(session.run);
  const JobId id = session.helps != 0 ? session.helps : session.job;
  const Job& job = run.jobs[id - run.first_job];
  return {.job = id,
          .attempt = job.attempt,
          .run = run.id,
          .name = job.name,
          .matrix = job.matrix,
          .params = run.params,
          .work = *job.work,
          .resources = job.rules->resources,
          .usual = job.usual,
          .has_inputs = !job.needs.empty(),
          .leg = {.number = job.leg}};
}

}  // namespace weft::daemon
