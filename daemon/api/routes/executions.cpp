// What `weft exec` reports from another CI: each command becomes a finished run of one job.
#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/api/log_traffic.hpp"
#include "daemon/runs/gate.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

std::string execution_text(const Json& body, const char* name, const std::string& fallback = "") {
  const auto text = member_or<std::string>(body, name, "");
  if (text.size() > 1000) throw InputError(fmt::format("`{}` has {} bytes; the limit is 1000", name, text.size()));
  return text.empty() ? fallback : text;
}

std::optional<Time> execution_start(const Json& body) {
  const std::string stated = execution_text(body, "started_at");
  const auto started = parse_time(stated);
  if (started || stated.empty()) return started;
  throw InputError(fmt::format("`started_at` is {}; give a time such as 2026-01-31T12:00:00Z", quote(stated)));
}

Response post_execution(Services& services, const Call& call) {
  const Json body = call.json(
      {"name", "task", "matrix", "pool", "repository", "commit", "title", "pull_request", "started_at", "report"});
  const Execution execution{
      .name = execution_text(body, "name", "exec"),
      .task = execution_text(body, "task", "exec"),
      .matrix = values_from_json(member_or(body, "matrix", Json::object())),
      .pool = execution_text(body, "pool", "exec"),
      .repository = execution_text(body, "repository"),
      .commit = execution_text(body, "commit"),
      .event = {{"title", member_or(body, "title", Json())}, {"pull_request", member_or(body, "pull_request", Json())}},
      .started_at = execution_start(body),
      .report = protocol::decode_report(body.at("report")),
      .idempotency_key = call.header("idempotency-key")};
  const auto [run, job] = services.executions.record(call.caller, execution);
  return json_response({{"run", run}, {"job", job}, {"url", run_url(services.url, run)}}, 201);
}

Response put_execution_log(Services& services, const Call& call) {
  const AttemptKey key{call.id(), 1};
  const int64_t end = call.query_integer("offset", 0, 0, INT64_MAX / 2) + std::ssize(call.request.body);
  if (!services.executions.log_is_open(call.caller, key.job)) {
    const int64_t size = services.logs.extent(key).size;
    // The last piece may be repeated.
    if (end > size && !call.header("content-encoding"))
      throw ApiError(409, fmt::format("the log was closed at {} bytes", size));
    return json_response({{"size", size}});
  }
  const int64_t size = receive_log(services.logs, services.changes, services.health, call, key);
  if (call.query("end") == "1" && size >= end - std::ssize(call.request.body)) {
    services.executions.close_log(key.job, size);
  }
  return json_response({{"size", size}});
}

}  // namespace

void add_executions_routes(Routes& routes, Services& services) {
  routes.push_back({"POST", "/api/v1/executions", Scope::submit,
                    [&](Call& call) { return post_execution(services, call); }, Crew::provider, 1 << 20});
  routes.push_back({"PUT", "/api/v1/executions/{id}/log", Scope::submit,
                    [&](Call& call) { return put_execution_log(services, call); }, Crew::commit, kLogUploadLimit});
}

}  // namespace weft::daemon
