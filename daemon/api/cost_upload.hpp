#pragma once

#include "daemon/store/builds.hpp"

namespace weft::daemon {

/// A batch of costs, as an agent or an import sends it.
CostUpload read_cost_upload(const Json& body);

}  // namespace weft::daemon
