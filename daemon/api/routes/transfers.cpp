// An agent's uploads and inputs. Each is checked against the attempt that its session carries now, so an agent that
// comes back after its lease can change nothing.
#include <fmt/format.h>

#include <algorithm>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "daemon/api/cost_upload.hpp"
#include "daemon/api/downloads.hpp"
#include "daemon/api/log_traffic.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/services.hpp"
#include "daemon/store/builds.hpp"

namespace weft::daemon {
namespace {

AttemptKey attempt_in_path(const Call& call) {
  return {call.id("job"), static_cast<int>(std::clamp<int64_t>(call.id("attempt"), 0, INT32_MAX))};
}

AttemptKey attempt_in_hand(Services& services, const Call& call) {
  services.agents.require_carried(call.caller, attempt_in_path(call));
  return attempt_in_path(call);
}

Response put_job_log(Services& services, const Call& call) {
  return json_response(
      {{"size", receive_log(services.logs, services.changes, services.health, call, attempt_in_hand(services, call))}});
}

Response put_artifact_piece(Services& services, const Call& call) {
  const AttemptKey key = attempt_in_hand(services, call);
  int64_t size = 0;
  store_or_refuse(services.health, [&] {
    size = services.artifacts.write(key, call.query("path").value_or(""), call.query_integer("size", 0, 0, INT64_MAX),
                                    call.query_integer("offset", 0, 0, INT64_MAX), call.request.body);
  });
  return json_response({{"size", size}});
}

Response commit_artifacts(Services& services, const Call& call) {
  const AttemptKey key = attempt_in_hand(services, call);
  const Json body = call.json();
  std::vector<Artifact> sent;
  std::ranges::transform(body.at("artifacts"), std::back_inserter(sent), artifact_from_json);
  std::vector<std::string> again;
  store_or_refuse(services.health, [&] { again = services.artifacts.commit(key, sent); });
  return json_response({{"again", again}});
}

Response add_costs(Services& services, const Call& call) {
  const AttemptKey key = attempt_in_path(call);
  const bool helper = services.agents.require_working_on(call.caller, key).helper;
  const CostUpload upload = read_cost_upload(call.json());
  if (helper) {
    store_helper_edges(services.store, key, upload.began_at, upload.edges);
  } else {
    store_costs(services.store, key, upload);
  }
  return json_response(Json::object());
}

// Each edge is [path, start, seconds].
Response get_previous_build(Services& services, const Call& call) {
  const AttemptKey key = attempt_in_hand(services, call);
  const auto previous = previous_build(*services.store.read(), key.job);
  Json edges = Json::array();
  if (!previous) return json_response({{"seconds", nullptr}, {"edges", edges}});
  for (const Edge& edge : previous->edges) {
    const double start = to_seconds(edge.started_at - previous->began_at);
    // What `setup` built is not built again by the steps.
    if (edge.finished && start + edge.seconds > 0)
      edges.push_back({edge.path(), rounded(std::max(start, 0.0)), edge.seconds});
  }
  return json_response({{"seconds", previous->seconds}, {"edges", edges}});
}

Response list_inputs(Services& services, const Call& call) {
  constexpr size_t kEntriesInPage = 2000;
  services.agents.require_working_on(call.caller, attempt_in_path(call));
  const int64_t after = call.query_integer("after", 0, 0, INT64_MAX);
  Json inputs = Json::array();
  size_t entries = 0;
  for (const Need& need : services.inputs.needs_of(call.caller.session)) {
    if (need.job <= after) continue;
    if (entries >= kEntriesInPage) return json_response({{"inputs", inputs}, {"next", inputs.back()["job"]}});
    const Inputs::Made made = services.inputs.made_by(need);
    entries += 1 + made.artifacts.size();
    inputs.push_back({{"job", need.job},
                      {"attempt", made.attempt},
                      {"name", need.name},
                      {"artifacts", list_of(made.artifacts, artifact_to_json)}});
  }
  return json_response({{"inputs", inputs}, {"next", nullptr}});
}

Response get_input(Services& services, const Call& call) {
  const AttemptKey own = services.agents.require_working_on(call.caller, attempt_in_path(call)).attempt;
  const AttemptKey need{call.id("need"), static_cast<int>(call.id("number"))};
  const Inputs::File file = services.inputs.open(own.job, need, call.query("path").value_or(""));
  Response response;
  stream_file(response, file.path, {call.query_integer("offset", 0, 0, file.size), file.size});
  return response;
}

}  // namespace

void add_transfers_routes(Routes& routes, Services& services) {
  const auto add = [&](const char* method, const std::string& path, Response (*handle)(Services&, const Call&),
                       Crew crew, size_t limit) {
    routes.push_back({method, "/agent/jobs/{job}/{attempt}" + path, Scope::agent,
                      [&services, handle](Call& call) { return handle(services, call); }, crew, limit});
  };
  add("PUT", "/log", put_job_log, Crew::bytes, kLogUploadLimit);
  add("PUT", "/artifacts", put_artifact_piece, Crew::bytes, kArtifactPieceBytes);
  add("POST", "/artifacts", commit_artifacts, Crew::commit, 1 << 20);
  add("POST", "/costs", add_costs, Crew::commit, 4 << 20);
  add("GET", "/costs/previous", get_previous_build, Crew::report, 0);
  add("GET", "/inputs", list_inputs, Crew::commit, 0);
  add("GET", "/inputs/{need}/{number}", get_input, Crew::digest, 0);
}

}  // namespace weft::daemon
