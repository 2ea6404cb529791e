#pragma once

#include <string_view>

#include "runners/launcher/command_line.hpp"

namespace weft::launcher {

/// The files that a compiler's -M or -MD lists, each once, in order.
Words parse_dependencies(std::string_view text);

/// Every name that its directives may have the preprocessor look for. That includes those in macros, which
/// `__has_include` can be given, and so some that are no file's.
Words header_names(std::string_view source_text);

/// Whether it names a macro that gives the date or the time.
bool reads_the_clock(std::string_view source_text);

/// Whether its inline assembly names a file, as in `.include \"x.inc\"`. No dependency file lists that one.
bool has_assembler_include(std::string_view source_text);

}  // namespace weft::launcher
