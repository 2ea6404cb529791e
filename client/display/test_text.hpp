#pragma once

#include "client/display/console.hpp"
#include "common/json.hpp"

namespace weft::client {

/// What GET /runs/ID/tests gives.
void print_tests(const Console& console, const Json& report);

/// What newly fails and passes in a comparison of two runs. Nothing for any other comparison.
void print_verdicts(const Console& console, const Json& comparison);

}  // namespace weft::client
