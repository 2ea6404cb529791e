#include "daemon/api/router.hpp"
#include "daemon/runs/test_reports.hpp"
#include "daemon/services.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {
namespace {

Response get_run_tests(Services& services, const Call& call) {
  call.allow_queries({"q", "limit"});
  const auto database = services.store.read();
  const RunId run = require_run(*database, call.id()).id;
  Json report{{"run", run}};
  report.update(report_tests(*database, run, call.query("q").value_or(""), call.query_integer("limit", 20, 1, 1000)));
  return json_response(report);
}

}  // namespace

void add_tests_routes(Routes& routes, Services& services) {
  routes.push_back({"GET", "/api/v1/runs/{id}/tests", Scope::read,
                    [&](Call& call) { return get_run_tests(services, call); }, Crew::report});
}

}  // namespace weft::daemon
