#pragma once

#include "runners/launcher/link_options.hpp"

namespace weft::launcher {

/// Runs a compiler or linker, records it under WEFT_COSTS if that is set, and returns its exit code. In a job with
/// `cache` it first waits for its turn, and a compile goes through the store.
/// A failure to record is only a warning. A link option that cannot be applied throws InputError, and nothing runs.
int launch(const Words& command, const LinkOptions& options);

/// The trial compiles of CMake, Meson and Autoconf are no part of the build. Many are meant to fail.
bool is_trial(const CommandLine& line, const fs::path& directory);

/// Whether it is a program that `launch` only prepares, so that the builds inside it find their way to weft.
bool runs_recipes(const std::string& program);

}  // namespace weft::launcher
