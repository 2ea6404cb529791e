#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemon/api/downloads.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/runs/savings.hpp"
#include "daemon/runs/test_reports.hpp"
#include "daemon/services.hpp"
#include "daemon/store/builds.hpp"
#include "daemon/store/observations.hpp"
#include "dashboards/reports/arch_advice.hpp"
#include "dashboards/reports/comparison.hpp"
#include "dashboards/reports/cost_report.hpp"
#include "dashboards/reports/misses.hpp"
#include "dashboards/reports/overhead.hpp"
#include "dashboards/reports/parallel.hpp"

namespace weft::daemon {
namespace {

RunScope report_scope(const Call& call) {
  return {call.query("repository").value_or(""), call.query("name").value_or("")};
}

reports::Contrast asked_contrast(const Call& call, std::string_view key) {
  return {call.query(key).value_or(""), call.query("a").value_or(""), call.query("b").value_or("")};
}

int64_t run_to_advise_on(Database& database, const Call& call) {
  if (!call.query("run")) return newest_ended_run(database, report_scope(call));
  return require_run(database, call.query_integer("run", 0, 0, INT64_MAX)).id;
}

Response with_run(int64_t run, const Json& advice) {
  Json document = {{"run", run == 0 ? Json() : Json(run)}};
  document.update(advice);
  return json_response(document);
}

Response get_job_costs(Services& services, const Call& call) {
  const auto database = services.store.read();
  const AttemptKey key = name_attempt(call, *database).key;
  const std::string format = call.query("format").value_or("json");
  if (format != "json" && format != "csv" && format != "trace") {
    throw InputError(fmt::format("format {}: {}", quote(format), suggest(format, {"json", "csv", "trace"})));
  }
  const reports::BuildCosts costs = load_costs(*database, key);
  if (format == "json") {
    Json report = {{"job", key.job}, {"attempt", key.attempt}};
    report.update(reports::cost_report(costs, call.query_integer("limit", 20, 1, 200'000)));
    return json_response(report);
  }
  Response response = download_response(fmt::format("job-{}-costs.{}", key.job, format == "csv" ? "csv" : "json"));
  response.body = format == "csv" ? reports::costs_csv(costs) : reports::costs_trace(costs);
  return response;
}

Response get_job_misses(Services& services, const Call& call) {
  const auto database = services.store.read();
  const AttemptKey key = name_attempt(call, *database).key;
  Json report = {{"job", key.job}, {"attempt", key.attempt}};
  report.update(reports::miss_report(load_costs(*database, key).edges));
  return json_response(report);
}

Json profile_view(const Profile& profile) {
  return {{"job", profile.key.job},
          {"attempt", profile.key.attempt},
          {"run", profile.run},
          {"name", profile.name},
          {"spec", profile.scope.name},
          {"repository", shown(profile.scope.repository)},
          {"state", to_string(profile.state)},
          {"started_at", shown(profile.started_at)}};
}

Response get_profiles(Services& services, const Call& call) {
  call.allow_queries({"repository", "name", "limit"});
  const int64_t limit = call.query_integer("limit", 100, 1, 1000);
  const auto profiles = list_profiles(*services.store.read(), report_scope(call), limit);
  return json_response({{"profiles", list_of(profiles, profile_view)}});
}

Response get_arch_advice(Services& services, const Call& call) {
  call.allow_queries({"repository", "name", "job", "keep", "fit", "require", "trust_ptx", "cuda", "seen"});
  const auto database = services.store.read();
  JobId job = call.query_integer("job", 0, 1, INT64_MAX);
  if (job == 0) {
    const auto newest = list_profiles(*database, report_scope(call), 1);
    if (!newest.empty()) job = newest[0].key.job;
  }
  const auto profile = newest_profile_of(*database, job);
  if (!profile) {
    throw ApiError(404, fmt::format("{} profiled; build through `weft launch` with WEFT_PROFILE=arch",
                                    job == 0 ? "no job has been" : fmt::format("job {} was not", job)));
  }
  reports::ArchInput input{load_costs(*database, profile->key)};
  input.job_seconds = profile->seconds;
  if (const auto seen = call.query("seen")) input.seen_fraction = reports::parse_seen_fraction(*seen);
  Json advice = {
      {"job", {{"id", job}, {"run", profile->run}, {"name", profile->name}, {"attempt", profile->key.attempt}}}};
  advice.update(reports::advise_arch(input, {call.query("keep"), call.query("fit"), call.query("require"),
                                             call.query("cuda"), call.query_integer("trust_ptx", 0, 0, 1) == 1}));
  return json_response(advice);
}

Response get_lto_advice(Services& services, const Call& call) {
  call.allow_queries({"repository", "name", "key", "a", "b", "group"});
  reports::Contrast contrast = asked_contrast(call, "key");
  const auto history = observe_history(*services.store.read(), services.config, report_scope(call),
                                       contrast.by.empty() ? "lto" : contrast.by);
  return json_response(reports::advise_lto(history, std::move(contrast), call.query("group").value_or("")));
}

Response get_comparison(Services& services, const Call& call) {
  call.allow_queries({"repository", "name", "runs", "by", "a", "b", "group"});
  const auto database = services.store.read();
  const std::string group = call.query("group").value_or("");
  if (const auto contrast = asked_contrast(call, "by"); !contrast.by.empty()) {
    return json_response(reports::compare(observe_history(*database, services.config, report_scope(call), contrast.by),
                                          contrast, group));
  }
  std::vector<std::string> runs = split(call.query("runs").value_or(""), ',');
  if (runs.size() != 2 || !parse_integer(runs[0]) || !parse_integer(runs[1])) {
    throw InputError("say what to compare: runs=3,4 or by=KEY, with a=VALUE and b=VALUE if you like");
  }
  std::vector<reports::Observation> both;
  for (auto& run : runs) {
    const RunId id = require_run(*database, *parse_integer(run)).id;
    run = std::to_string(id);
    std::ranges::move(observe_run(*database, services.config, id), std::back_inserter(both));
  }
  Json comparison = reports::compare(both, {"run", runs[0], runs[1]}, group);
  comparison.update(compare_run_verdicts(*database, *parse_integer(runs[0]), *parse_integer(runs[1])));
  return json_response(comparison);
}

Response get_parallel_advice(Services& services, const Call& call) {
  call.allow_queries({"repository", "name", "run"});
  const auto database = services.store.read();
  const int64_t run = run_to_advise_on(*database, call);
  const auto attempts = reports::last_attempts(observe_run(*database, services.config, run));
  return with_run(run, reports::advise_parallel(attempts));
}

Response get_overhead_advice(Services& services, const Call& call) {
  call.allow_queries({"repository", "name", "run"});
  const auto database = services.store.read();
  const int64_t run = run_to_advise_on(*database, call);
  if (run == 0) return with_run(run, reports::advise_overhead({}, {}));
  return with_run(run, advise_savings(*database, services.config, require_run(*database, run)));
}

}  // namespace

void add_costs_routes(Routes& routes, Services& services) {
  const auto add = [&](const std::string& path, Response (*handle)(Services&, const Call&)) {
    routes.push_back({"GET", "/api/v1" + path, Scope::read,
                      [&services, handle](Call& call) { return handle(services, call); }, Crew::report});
  };
  add("/jobs/{id}/costs", get_job_costs);
  add("/jobs/{id}/misses", get_job_misses);
  add("/profiles", get_profiles);
  add("/advise/arch", get_arch_advice);
  add("/advise/lto", get_lto_advice);
  add("/advise/parallel", get_parallel_advice);
  add("/advise/overhead", get_overhead_advice);
  add("/compare", get_comparison);
}

}  // namespace weft::daemon
