#include "daemon/api/route_list.hpp"

namespace weft::daemon {

#define WEFT_ROUTES(name) void add_##name##_routes(Routes&, Services&);
#include "routes.inc"
#undef WEFT_ROUTES

Routes all_routes(Services& services) {
  Routes routes;
#define WEFT_ROUTES(name) add_##name##_routes(routes, services);
#include "routes.inc"
#undef WEFT_ROUTES
  return routes;
}

}  // namespace weft::daemon
