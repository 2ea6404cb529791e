#pragma once

#include "daemon/config/github_config.hpp"
#include "daemon/runs/trust.hpp"

namespace weft::daemon {

/// Asks GitHub; empty where the `github` section has no credential.
CodeHost github_code_host(const GithubConfig& config);

}  // namespace weft::daemon
