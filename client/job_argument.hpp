#pragma once

#include <string_view>

#include "client/api/api.hpp"

namespace weft::client {

/// The job that a command was given. A bare number is a run's in `weft status`, so here it is said whose job it is,
/// and that `for_a_run`, with {} for the number, is how to mean the run.
Json job_argument(Api& api, std::string_view text, std::string_view for_a_run);

}  // namespace weft::client
