#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "client/api/api.hpp"

namespace weft::client {

struct LogRequest {
  int64_t job = 0;
  std::optional<int64_t> attempt;  ///< default: the newest, or with `follow` the one that is to come
  std::optional<int64_t> last_lines;
  bool follow = false;
};

struct LogState {
  bool exact = true;
  int64_t missing = 0;  ///< bytes that have gone from the daemon's disk
};

/// Hands each stored byte of one attempt's log to `sink` once, in order, across restarts of the daemon. `say` hears
/// of outages and of bytes that the daemon dropped.
LogState read_log(Api& api, const LogRequest& request, const std::function<void(std::string_view)>& sink,
                  const std::function<void(const std::string&)>& say);

}  // namespace weft::client
