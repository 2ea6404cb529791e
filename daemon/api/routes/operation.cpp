#include <unistd.h>

#include <csignal>

#include "daemon/api/router.hpp"
#include "daemon/services.hpp"

namespace weft::embedded {
#define WEFT_OPENAPI(name) std::string_view openapi_##name();
#include "openapi.inc"
#undef WEFT_OPENAPI
}  // namespace weft::embedded

namespace weft::daemon {
namespace {

Json api_description() {
  Json description{{"openapi", "3.1.0"}, {"info", {{"title", "weft"}, {"version", WEFT_VERSION}}}};
#define WEFT_OPENAPI(name) description.update(parse_json(embedded::openapi_##name(), #name), true);
#include "openapi.inc"
#undef WEFT_OPENAPI
  return description;
}

Response get_health(Services& services) {
  const Health::State state = services.health.state();
  Json facts{{"version", WEFT_VERSION},
             {"protocol", protocol::kVersion},
             {"public_read", services.config.public_read},
             {"problems", state.problems},
             {"warnings", state.warnings}};
  if (!state.problems.empty()) return problem_response(503, state.problems.front(), facts);
  facts["status"] = "ok";
  return json_response(facts);
}

}  // namespace

void add_operation_routes(Routes& routes, Services& services) {
  routes.push_back({"GET", "/api/v1/health", Scope::anyone, [&](Call&) { return get_health(services); }});
  for (const char* path : {"/api/v1/openapi.json", "/openapi.json"}) {
    routes.push_back({"GET", path, Scope::read, [](Call&) { return json_response(api_description()); }});
  }
  routes.push_back({"GET", "/metrics", Scope::read, [&](Call&) {
                      return Response{
                          200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, services.metrics.text()};
                    }});
  routes.push_back({"POST", "/api/v1/shutdown", Scope::admin, [&](Call&) {
                      // The pause lets the reply leave first.
                      services.post(Crew::quick, [] { kill(getpid(), SIGTERM); }, Duration(50));
                      return json_response({{"stopping", true}}, 202);
                    }});
}

}  // namespace weft::daemon
