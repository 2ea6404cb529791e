#include "client/agent/agent.hpp"

#include <fmt/format.h>

#include <set>

#include "client/agent/attempt.hpp"
#include "client/agent/platform.hpp"
#include "client/agent/session.hpp"
#include "client/agent/workspace.hpp"

namespace weft::client::agent {
namespace {

Json ask_for_job(Session& session, Json request) {
  if (const auto left = session.time_left()) request["time_left_ms"] = left->count();
  return session.control.post("/agent/next", request, std::chrono::minutes(2));
}

Ending run_jobs(Session& session) {
  Workspace workspace(session.options.work, session.options.session);
  // The report on one job and the request for the next are one round trip.
  Json request = Json::object();
  std::set<std::tuple<int64_t, int, int>> done;
  bool unfinished = false;
  while (!session.leaving.stop_requested()) {
    Json reply;
    if (!session.control.unless_stopped(session.leaving, [&] { reply = ask_for_job(session, request); })) break;
    request = Json::object();
    if (const Json& job = reply["job"]; !job.is_null()) {
      const protocol::Assignment assignment = protocol::decode_assignment(job);
      if (!done.emplace(assignment.job, assignment.attempt, assignment.leg.number).second) {
        // Running it again would splice two logs.
        ask_for_job(session, {{"leaving", true}});
        throw SessionOver("the daemon gave out an attempt that has already run; its data was restored");
      }
      if (session.echo) session.echo->begin(assignment.name);
      Attempt attempt(session, workspace, assignment);
      const protocol::Report report = attempt.run();
      unfinished = report.goes_on;
      request["finished"] = protocol::encode(report);
      request["samples"] = attempt.unsent_samples();
    } else if (!member_or(reply, "wait", false)) {
      if (unfinished && session.options.external()) {
        tell("the build is unfinished; run this row again for its next leg");
        return Ending::unfinished;
      }
      if (!member_or(reply, "failed", false)) return Ending::done;
      if (session.options.external())
        tell(fmt::format("a job of this row did not pass; see `weft status {}`", session.options.run));
      return Ending::job_failed;
    }
  }
  request["leaving"] = true;
  ask_for_job(session, request);
  return Ending::terminated;
}

}  // namespace

Ending serve_session(const Options& options) {
  Session session(options);
  std::stop_source termination;
  session.leaving = termination.get_token();
  on_termination([termination]() mutable { termination.request_stop(); });
  const std::stop_callback hurry(session.leaving, [&] { session.hurry(); });
  try {
    if (!session.control.unless_stopped(session.leaving, [&] { session.join(); })) return Ending::terminated;
    return run_jobs(session);
  } catch (const Refused& refusal) {
    if (refusal.status() == 403) throw UnreachableError(refusal.what());
    throw InputError(refusal.what());
  }
}

}  // namespace weft::client::agent
