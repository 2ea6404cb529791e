#include "daemon/api/router.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

Json lost_time_view(const ImportFindings::LostTime& lost) {
  return {{"cause", to_string(lost.cause)}, {"attempts", lost.attempts}, {"seconds", lost.seconds}};
}

Json slow_job_view(const ImportFindings::SlowJob& job) {
  return {
      {"workflow", job.workflow}, {"name", job.name}, {"attempts", job.attempts}, {"mean_seconds", job.mean_seconds}};
}

Json import_view(Database& database, const ImportRecord& import) {
  Json view = {{"id", import.id},
               {"provider", import.provider},
               {"subject", import.subject},
               {"options", import_options_to_json(import.options)},
               {"state", to_string(import.state)},
               {"message", shown(import.message)},
               {"reached", shown(import.reached)},
               {"runs", import.runs},
               {"jobs", import.jobs},
               {"logs", import.logs}};
  if (import.state == ImportState::running) return view;
  const ImportFindings findings = findings_of_import(database, import);
  view["slowest"] = list_of(findings.slowest, slow_job_view);
  view["causes"] = list_of(findings.causes, lost_time_view);
  return view;
}

Response import_response(Store& store, int64_t id, int status = 200) {
  const auto database = store.read();
  return json_response(import_view(*database, require_import(*database, id)), status);
}

Response post_import(Services& services, Call& call) {
  const Json body = call.json(
      {"provider", "subject", "since", "workflow", "axes", "logs", "follow", "api_url", "repository", "token"});
  const ImportRecord order{.provider = member_or<std::string>(body, "provider", ""),
                           .subject = member_or<std::string>(body, "subject", ""),
                           .options = import_options_from_json(body)};
  const int64_t id = services.imports.place(order, member_or<std::string>(body, "token", ""));
  return import_response(services.store, id, 202);
}

Response get_imports(Services& services, Call& /*call*/) {
  const auto database = services.store.read();
  const auto view = [&](const ImportRecord& import) { return import_view(*database, import); };
  return json_response({{"imports", list_of(list_imports(*database), view)}, {"next", nullptr}});
}

Response get_import(Services& services, Call& call) { return import_response(services.store, call.id()); }

Response post_import_stop(Services& services, Call& call) {
  services.imports.stop(call.id());
  return get_import(services, call);
}

}  // namespace

void add_imports_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  routes.push_back({"POST", "/api/v1/imports", Scope::admin, with(post_import), Crew::commit});
  routes.push_back({"GET", "/api/v1/imports", Scope::read, with(get_imports), Crew::report});
  routes.push_back({"GET", "/api/v1/imports/{id}", Scope::read, with(get_import), Crew::report});
  routes.push_back({"POST", "/api/v1/imports/{id}/stop", Scope::admin, with(post_import_stop), Crew::commit});
}

}  // namespace weft::daemon
