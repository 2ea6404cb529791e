#pragma once

#include "client/command.hpp"

namespace weft::client::here {

/// Throws InputError for an option of `weft run` that needs --here and lacks it, or that needs a daemon and has it.
void check_options(const Arguments& arguments);

/// `weft run --here`. Returns the exit code.
int run_here(const Arguments& arguments);

}  // namespace weft::client::here
