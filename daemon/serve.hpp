#pragma once

#include <string>
#include <vector>

#include "common/files.hpp"
#include "daemon/config/config.hpp"

namespace weft::daemon {

/// Runs the daemon until SIGTERM or SIGINT. Running jobs go on without it, and report to the next one.
/// Call it before any other thread exists.
void serve(Config config, const fs::path& data);

/// What would stop `serve` or a pool on this machine, though the file itself is right. Changes and sends nothing.
std::vector<std::string> obstacles(const Config& config);

}  // namespace weft::daemon
