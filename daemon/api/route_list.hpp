#pragma once

#include "daemon/api/router.hpp"

namespace weft::daemon {

struct Services;

/// daemon/api/routes/NAME.cpp defines `void add_NAME_routes(Routes&, Services&)`; the build lists that folder.
Routes all_routes(Services& services);

}  // namespace weft::daemon
