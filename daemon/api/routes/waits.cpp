#include "daemon/api/router.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

Json wait_view(const Wait& wait) {
  return object_of({{"run", wait.run},
                    {"pool", wait.pool},
                    {"reason", to_string(wait.reason)},
                    {"detail", wait.detail},
                    {"jobs", wait.jobs}});
}

Response get_waits(Services& services, const Call& call) {
  call.allow_queries({"run"});
  const RunId run = call.query_integer("run", 0, 1, INT64_MAX);
  if (run != 0) require_run(*services.store.read(), run);
  std::vector<Wait> waits;
  services.engine.inspect([&](const Scheduler& scheduler) { waits = scheduler.waits(run); });
  return json_text_response(text_with_list(Json::object(), "waits", waits, wait_view));
}

}  // namespace

// A route of its own, since it takes the engine's lock, for which no read of a run or a job may wait.
void add_waits_routes(Routes& routes, Services& services) {
  routes.push_back(
      {"GET", "/api/v1/waits", Scope::read, [&](Call& call) { return get_waits(services, call); }, Crew::report});
}

}  // namespace weft::daemon
