#pragma once

#include <string>
#include <string_view>

/// Comparing lines of two logs, or the evidence of two failures.
namespace weft {

/// What stays the same when a line is printed again in another run. Numbers, times and hashes become `#`, paths and
/// URLs become `/`, and padding goes. Stored fingerprints rest on it: a change needs a new version of them.
std::string line_shape(std::string_view line);

/// Whether a line says only that something failed, as an exit code or a build tool's summary does. Failures that have
/// nothing to do with each other share such lines.
bool is_generic_line(std::string_view line);

}  // namespace weft
