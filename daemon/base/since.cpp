#include "daemon/base/since.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace weft::daemon {

Time read_since(const std::string& text) {
  if (text == "all") return {};
  if (const auto time = parse_time(text.size() == 10 ? text + "T00:00:00Z" : text)) return std::max(*time, Time());
  try {
    return std::max(wall_clock() - parse_duration(text), Time());
  } catch (const InputError&) {
    throw InputError("`since` is " + quote(text) + "; write a duration such as 90d, a date such as 2026-01-31, or all");
  }
}

}  // namespace weft::daemon
