#include "daemon/runs/agents.hpp"

#include <fmt/format.h>

#include "daemon/access/permissions.hpp"
#include "daemon/store/artifacts.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/fingerprints.hpp"
#include "daemon/store/trials.hpp"

namespace weft::daemon {
namespace {

Refusal session_over(const Caller& agent) {
  return {Refusal::Why::gone, fmt::format("session {} is over", agent.session)};
}

}  // namespace

protocol::Welcome Agents::join(const std::string& bearer, const protocol::Join& join) {
  return join.session.empty() ? join_external(bearer, join) : join_started(bearer, join);
}

protocol::Welcome Agents::join_started(const std::string& bearer, const protocol::Join& join) {
  const auto id = pools_.admit(join.session, bearer);
  if (!id) throw Refusal(Refusal::Why::unauthenticated, "that session is over, or this is not its runner's token");
  protocol::Welcome welcome;
  engine_.apply([&](Scheduler& scheduler) { welcome = welcome_to(scheduler, *id, join); });
  return welcome;
}

protocol::Welcome Agents::join_external(const std::string& bearer, const protocol::Join& join) {
  const auto caller = authenticator_.identify(bearer);
  if (!caller || (caller->scope != Scope::submit && caller->scope != Scope::admin)) {
    throw Refusal(Refusal::Why::unauthenticated,
                  "an agent of an external pool needs a token of scope submit, or its workflow's OIDC token");
  }
  protocol::Welcome welcome;
  const bool found = engine_.apply_to_run(join.run, [&](Scheduler& scheduler) {
    const Run& run = *scheduler.find_run(join.run);
    require_repository(*caller, run.repository);
    if (join.share >= 0 && join.share < std::ssize(run.lanes)) {
      if (const PoolConfig* pool = scheduler.find_pool(run.lanes[join.share].pool)) require_pool(*caller, *pool);
    }
    welcome = welcome_to(scheduler, scheduler.open_external(join), join);
  });
  if (!found) throw Refusal(Refusal::Why::not_found, fmt::format("there is no run {}", join.run));
  return welcome;
}

protocol::Welcome Agents::welcome_to(Scheduler& scheduler, SessionId id, const protocol::Join& join) {
  protocol::Welcome welcome = scheduler.join(id, join);
  const Session& session = *scheduler.find_session(id);
  welcome.source = source_for(*scheduler.find_pool(session.pool), welcome.source);
  welcome.token = authenticator_.session_token(id, session.key);
  return welcome;
}

// A pass stands on its files, and a restore may have taken back those that the agent had stored.
protocol::Report Agents::verified(protocol::Report report) {
  const auto kept = member_or<int64_t>(report.details, "artifact_count", 0);
  if (report.state != State::passed || kept == 0) return report;
  const int64_t listed = count_artifacts(*store_.read(), {report.job, report.attempt});
  if (listed >= kept) return report;
  report.state = State::failed;
  report.cause = Cause::runner_lost;
  report.retry = true;
  report.evidence = fmt::format("the job kept {} artifacts, and the daemon has {}", kept, listed);
  report.advice = "The daemon's data was restored while the job ran. An unchanged rerun should pass.";
  return report;
}

void Agents::add_earlier_legs(protocol::Assignment& job) {
  const AttemptKey key{job.job, job.attempt};
  job.leg.log_offset = logs_.extent(key).size;
  const auto legs = ended_legs(*store_.read(), key);
  for (const LegRecord& leg : legs) {
    if (leg.helper) continue;
    job.leg.spent += from_seconds(leg.seconds);
    job.leg.compiles_done = std::max(job.leg.compiles_done, leg.compiles.compiled + leg.compiles.fetched);
    // What follows would hide that the log has been cut.
    if (leg.log_end > job.leg.log_offset) logs_.mark_patched(key);
  }
}

Agents::Next Agents::next(const Caller& agent, const Handover& handover) {
  const auto report = handover.finished ? std::optional(verified(*handover.finished)) : std::nullopt;
  if (report && carries(agent, {report->job, report->attempt})) {
    engine_.roster().add_samples({report->job, report->attempt}, handover.samples);
  }
  Next next;
  engine_.apply([&](Scheduler& scheduler) {
    // Either means that the daemon's data was restored after this agent had joined.
    const Session* known = scheduler.find_session(agent.session);
    if (known != nullptr && (known->key != agent.session_key || known->phase == Session::Phase::starting)) {
      throw session_over(agent);
    }
    if (report) scheduler.finish(agent.session, *report);
    next = {scheduler.next(agent.session, handover.time_left, handover.leaving)};
    if (!next.wait) return;
    const Session& session = *scheduler.find_session(agent.session);
    next.run = session.run;
    next.patience = std::min<Duration>(std::chrono::seconds(20), scheduler.find_pool(session.pool)->lease / 4);
  });
  if (next.job && next.job->attempt > 1)
    next.job->memory_kills = count_attempts_failed_for(*store_.read(), next.job->job, Cause::out_of_memory);
  if (next.job) next.job->passed_fingerprint = passed_fingerprint(*store_.read(), next.job->job);
  if (next.job && next.job->work.check.contains("growth"))
    next.job->base_sizes = base_sizes(*store_.read(), next.job->job);
  if (next.job && next.job->leg.number > 1 && !next.job->leg.helper) add_earlier_legs(*next.job);
  return next;
}

Roster::Post Agents::post_of(const Caller& agent) {
  const auto post = engine_.roster().find(agent.session);
  if (!post || post->key != agent.session_key) throw session_over(agent);
  return *post;
}

void Agents::heartbeat(const Caller& agent, AttemptKey key, const std::vector<protocol::Sample>& samples,
                       const Json& progress) {
  const RunId run = post_of(agent).run;
  if (key.job != 0) require_working_on(agent, key);
  engine_.roster().hear(agent.session, engine_.now());
  if (!carries(agent, key)) return;
  engine_.roster().add_samples(key, samples);
  if (!engine_.feed().set_progress(key.job, progress)) return;
  // The attempt may have ended meanwhile, and nothing else would remove its progress.
  if (!carries(agent, key)) engine_.feed().set_progress(key.job, nullptr);
  engine_.feed().touch(run, key.job);
  changes_.notify(run_topic(run));
}

bool Agents::carries(const Caller& agent, AttemptKey key) {
  const auto post = engine_.roster().find(agent.session);
  return post && post->key == agent.session_key && key.job != 0 && post->attempt == key && !post->helper;
}

Roster::Post Agents::require_working_on(const Caller& agent, AttemptKey key) {
  Roster::Post post = post_of(agent);
  if (!post.helper || post.attempt != key) require_carried(agent, key);
  return post;
}

void Agents::require_carried(const Caller& agent, AttemptKey key) {
  if (carries(agent, key)) return;
  throw Refusal(Refusal::Why::gone,
                fmt::format("session {} does not carry attempt {} of job {}", agent.session, key.attempt, key.job));
}

}  // namespace weft::daemon
