#pragma once

#include "daemon/access/authenticator.hpp"
#include "daemon/config/config.hpp"

namespace weft::daemon {

/// Lets the workflows of the configured repositories use their OIDC token as a token of scope submit.
Authenticator::Verifier workflow_verifier(const Config& config);

}  // namespace weft::daemon
