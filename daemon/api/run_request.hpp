#pragma once

#include "daemon/api/router.hpp"
#include "daemon/runs/submit.hpp"

namespace weft::daemon {

/// The body of POST /runs or POST /plan, whichever way it was sent. Throws InputError or ApiError, which name the
/// member and the fix.
RunRequest read_run_request(const Call& call);

}  // namespace weft::daemon
