#pragma once

#include "daemon/http/message.hpp"

namespace weft::daemon {

/// The reply for the exception that is being handled. What is the daemon's own fault is logged.
Response response_to_exception(const Request& request);

}  // namespace weft::daemon
