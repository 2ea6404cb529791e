#pragma once

#include "client/api/api.hpp"

namespace weft::client {

/// Why jobs wait: those of one run, or with 0 those of all.
Json ask_waits(Api& api, int64_t run = 0);

/// Gives each of the run's `jobs` that waits the member `waiting`, with its `reason` and `detail`.
void add_waits(Api& api, int64_t run, Json& jobs);

}  // namespace weft::client
