// What `weft import results` sends: runs that took place with no daemon.
#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "daemon/api/cost_upload.hpp"
#include "daemon/api/log_traffic.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/runs/gate.hpp"
#include "daemon/runs/trust.hpp"
#include "daemon/services.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/jobs.hpp"
#include "daemon/store/recorded.hpp"

namespace weft::daemon {
namespace {

std::string result_text(const Json& object, const char* name) {
  return member_or<std::string>(object, name, "").substr(0, 1000);
}

Time result_time(const Json& object, const char* name) {
  if (const auto time = parse_time(result_text(object, name))) return *time;
  throw InputError(fmt::format("`{}` must be a time such as 2026-01-31T12:00:00Z", name));
}

Duration result_length(double seconds) { return from_seconds(std::clamp(seconds, 0.0, 1e9)); }

RecordedAttempt read_result_attempt(const Json& object) {
  RecordedAttempt attempt{.queued_at = result_time(object, "started_at"),
                          .report = protocol::decode_report(object.at("report")),
                          .number = member_or(object, "number", 0),
                          .warm = member_or(object, "warm", false)};
  attempt.started_at = attempt.queued_at;
  attempt.ended_at = attempt.started_at + result_length(attempt.report.setup_seconds + attempt.report.seconds);
  if (const Json costs = member_or(object, "costs", Json()); !costs.is_null())
    attempt.costs = reports::summary_to_json(reports::summary_from_json(costs));
  // The daemon sets these once it has the log.
  attempt.report.details.erase("log_bytes");
  attempt.report.details["log_exact"] = false;
  return attempt;
}

RecordedJob read_result_job(const Json& object) {
  RecordedJob job{.name = result_text(object, "name"),
                  .task = result_text(object, "task"),
                  .matrix = values_from_json(member_or(object, "matrix", Json::object())),
                  .pool = result_text(object, "pool"),
                  .allowed_failure = member_or(object, "allowed_failure", false)};
  if (job.name.empty()) throw InputError("each job needs a `name`");
  for (const Json& attempt : object.at("attempts")) job.attempts.push_back(read_result_attempt(attempt));
  return job;
}

Response post_results(Services& services, const Call& call) {
  const Json body = call.json({"name", "state", "repository", "commit", "branch", "title", "pull_request", "params",
                               "history_params", "created_at", "seconds", "edits", "jobs"});
  RecordedRun run{.origin = "results",
                  .name = result_text(body, "name"),
                  .repository = result_text(body, "repository"),
                  .commit = result_text(body, "commit"),
                  .title = result_text(body, "title"),
                  .author = author_of(call.caller),
                  .pull_request = member_or<int64_t>(body, "pull_request", 0),
                  .state = result_text(body, "state") == "passed" ? State::passed : State::failed,
                  .created_at = result_time(body, "created_at"),
                  .revision = sha256_hex(call.request.body),
                  .branch = result_text(body, "branch"),
                  .params = values_from_json(member_or(body, "params", Json::object())),
                  .history_params = values_from_json(member_or(body, "history_params", Json::object())),
                  .edits = result_text(body, "edits"),
                  .warnings = {"it was imported with no plan, so a job that left no result is not missed"}};
  run.trusted = run.pull_request == 0;
  run.ended_at = run.created_at + result_length(member_or(body, "seconds", 0.0));
  run.unique_key = "results/" + sha256_hex(dump_json(Json::array({run.name, run.repository, run.commit,
                                                                  values_to_json(run.params), body.at("created_at")})));
  for (const Json& job : body.at("jobs")) run.jobs.push_back(read_result_job(job));

  RunId id = 0;
  services.store.write([&](Database& database) { id = record_run(database, run); });
  const auto view = [](const ResultWithoutLog& one) {
    return Json{{"job", one.key.job}, {"attempt", one.key.attempt}, {"name", one.name}, {"result", one.result}};
  };
  return json_response({{"run", id},
                        {"url", run_url(services.url, id)},
                        {"without_log", list_of(results_without_log(*services.store.read(), id), view)}},
                       201);
}

AttemptKey imported_attempt_in_path(Services& services, const Call& call) {
  const auto database = services.store.read();
  const JobRecord job = require_job(*database, call.id());
  if (require_run(*database, job.run).origin != "results" || call.id("attempt") > job.attempt)
    throw ApiError(404, "that is no imported attempt; use one that POST /results gave");
  return {job.id, static_cast<int>(call.id("attempt"))};
}

Response put_result_log(Services& services, const Call& call) {
  const AttemptKey key = imported_attempt_in_path(services, call);
  if (const auto size = files_of_attempt(*services.store.read(), key).log_bytes)
    return json_response({{"size", *size}});
  const int64_t size = receive_log(services.logs, services.changes, services.health, call, key);
  if (call.query("end") == "1" && size >= call.query_integer("offset", 0, 0, INT64_MAX))
    services.store.write([&](Database& database) { close_late_log(database, key, size); });
  return json_response({{"size", size}});
}

Response post_result_costs(Services& services, const Call& call) {
  store_costs(services.store, imported_attempt_in_path(services, call), read_cost_upload(call.json()));
  return json_response(Json::object());
}

}  // namespace

void add_results_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  routes.push_back({"POST", "/api/v1/results", Scope::admin, with(post_results), Crew::commit, 16 << 20});
  routes.push_back(
      {"PUT", "/api/v1/results/{id}/{attempt}/log", Scope::admin, with(put_result_log), Crew::commit, kLogUploadLimit});
  routes.push_back(
      {"POST", "/api/v1/results/{id}/{attempt}/costs", Scope::admin, with(post_result_costs), Crew::commit, 4 << 20});
}

}  // namespace weft::daemon
