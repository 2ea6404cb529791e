#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "daemon/logs/log_store.hpp"

namespace weft::daemon {

struct LogMatch {
  int64_t offset = 0;
  int64_t line = 0;
};

struct LogMatches {
  std::vector<LogMatch> matches;
  std::optional<int64_t> next;  ///< where to go on from; none once the end was reached
};

/// Finds `text`, which is not empty, in any ASCII case and across colour codes. Matches do not overlap. One call stops
/// at `most` matches or after about `budget` bytes, so that it never holds a thread for long.
LogMatches search_log(LogStore& logs, AttemptKey key, std::string_view text, int64_t offset, size_t most,
                      int64_t budget = 64 << 20);

}  // namespace weft::daemon
