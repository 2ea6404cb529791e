#pragma once

#include <stop_token>

#include "daemon/import/pass.hpp"

namespace weft::daemon {

/// Until it is stopped, carries out the stored imports in turns, waiting out rate limits and failures of a provider.
void run_imports(const ImportPeers& peers, Changes& changes, const std::stop_token& stop);

}  // namespace weft::daemon
