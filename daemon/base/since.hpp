#pragma once

#include <string>

#include "common/units.hpp"

namespace weft::daemon {

/// The moment that a duration ago, a date, a time or `all` stands for. Throws InputError.
Time read_since(const std::string& text);

}  // namespace weft::daemon
