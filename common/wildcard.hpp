#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Whether one name fits a pattern of `*`, `?` and `[a-z]` or `[!a-z]`. A leading dot is matched only by a dot.
bool name_matches(std::string_view pattern, std::string_view name);

/// The globs that one with {a,b} stands for. Braces without a comma are ordinary. Throws InputError past 256.
std::vector<std::string> glob_alternatives(std::string_view glob);

}  // namespace weft
