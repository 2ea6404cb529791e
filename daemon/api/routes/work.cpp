#include "daemon/api/router.hpp"
#include "daemon/services.hpp"
#include "daemon/store/jobs.hpp"

namespace weft::daemon {
namespace {

Response get_work(Services& services, Call& call) {
  if (call.caller.scope == Scope::anyone) throw ApiError(401, "a job's scripts are shown only with a token");
  const auto database = services.store.read();
  const PlannedWork planned = require_work(*database, require_job(*database, call.id()).id);
  return json_response({{"work", work_to_json(planned.work)}, {"resources", resources_to_json(planned.resources)}});
}

}  // namespace

void add_work_routes(Routes& routes, Services& services) {
  routes.push_back(
      {"GET", "/api/v1/jobs/{id}/work", Scope::read, std::bind_front(get_work, std::ref(services)), Crew::report});
}

}  // namespace weft::daemon
