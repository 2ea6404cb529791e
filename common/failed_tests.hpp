#pragma once

#include <set>
#include <string>
#include <string_view>

#include "common/json.hpp"

namespace weft {

/// Adds to `failed_tests` in an attempt's details. Past 100 names, one last entry stands for the rest, and is equal
/// only for the same rest.
void add_failed_tests(Json& details, const std::set<std::string>& names);

/// Whether an entry is such a last one.
bool stands_for_more_tests(std::string_view entry);

}  // namespace weft
