#pragma once

#include <string_view>

/// What the manner of a line says, whichever tool wrote it. Each takes a line without its prefixes.
namespace weft::supervisor {

/// "error: ...", "tool: fatal: ...", "[ERROR] ...", "E: ...", "ValueError: ...".
bool states_an_error(std::string_view line);

/// That, or other words of trouble such as "cannot" and "no such".
bool is_alarming(std::string_view line);

bool is_warning(std::string_view line);

/// A command under `set -x` that fails without a word, such as `test` or `grep`.
bool is_traced_check(std::string_view line);

/// Make's line after the output of a command that failed.
bool is_make_error(std::string_view line);

}  // namespace weft::supervisor
