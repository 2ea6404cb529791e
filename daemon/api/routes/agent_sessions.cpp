// join, next and heartbeat: see common/protocol.hpp.
#include <fmt/format.h>

#include "daemon/api/router.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

Response post_join(Services& services, Call& call) {
  const Json body = call.json();
  if (const int theirs = member_or(body, "protocol", 0); theirs != protocol::kVersion) {
    throw ApiError(
        409,
        fmt::format("the agent speaks protocol {} and this daemon {}; get its agent from {}/agent/download/PLATFORM",
                    theirs, protocol::kVersion, services.url));
  }
  return json_response(protocol::encode(services.agents.join(call.bearer(), protocol::decode_join(body))));
}

std::vector<protocol::Sample> read_samples(const Json& body) {
  std::vector<protocol::Sample> samples;
  for (const Json& sample : member_or(body, "samples", Json())) samples.push_back(protocol::decode_sample(sample));
  return samples;
}

Agents::Handover read_handover(const Json& body) {
  Agents::Handover handover{.samples = read_samples(body), .leaving = member_or(body, "leaving", false)};
  if (const Json report = member_or(body, "finished", Json()); !report.is_null())
    handover.finished = protocol::decode_report(report);
  if (const Json left = member_or(body, "time_left_ms", Json()); !left.is_null())
    handover.time_left = Duration(left.get<int64_t>());
  return handover;
}

Response post_next(Services& services, Call& call) {
  const Agents::Next next = services.agents.next(call.caller, read_handover(call.json()));
  if (next.job) return json_response({{"job", protocol::encode(*next.job)}});
  if (next.wait && call.wait_for(run_topic(next.run), next.patience)) return {};
  return json_response({{"job", nullptr}, {"wait", next.wait}, {"failed", next.failed}});
}

Response post_heartbeat(Services& services, Call& call) {
  const Json body = call.json();
  const AttemptKey key{member_or<int64_t>(body, "job", 0), member_or(body, "attempt", 0)};
  if (call.round == 0)
    services.agents.heartbeat(call.caller, key, read_samples(body), member_or(body, "progress", Json()));
  const Roster::Post post = services.agents.post_of(call.caller);
  const bool cancel = post.cancelled && key.job != 0 && post.attempt == key;
  if (!cancel && call.wait_for(session_topic(call.caller.session), post.heartbeat)) return {};
  return json_response({{"cancel", cancel}});
}

}  // namespace

void add_agent_sessions_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  routes.push_back({"POST", "/agent/join", Scope::anyone, with(post_join), Crew::join});
  routes.push_back({"POST", "/agent/next", Scope::agent, with(post_next), Crew::commit, 4 << 20});
  routes.push_back({"POST", "/agent/heartbeat", Scope::agent, with(post_heartbeat), Crew::quick, 1 << 20});
}

}  // namespace weft::daemon
