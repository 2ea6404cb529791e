#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "common/units.hpp"
#include "daemon/base/ids.hpp"

namespace weft::daemon {

/// The most bytes in one frame, and so in one upload and one piece that is read.
constexpr size_t kLogFrameBytes = 512 << 10;

/// The bytes that a log past its limit has dropped.
struct LogGap {
  int64_t offset = 0;
  int64_t length = 0;
};

struct LogExtent {
  int64_t size = 0;   ///< the offset after the last byte, dropped ones included
  int64_t lines = 0;  ///< line feeds
  std::optional<LogGap> gap;
  bool patched = false;  ///< its agent has put a note in place of bytes that were lost

  /// How many bytes have gone from the disk, of a log that was closed at that size.
  int64_t missing_of(std::optional<int64_t> closed_at) const {
    // The size limit never drops a log's start.
    const int64_t at_start = gap && gap->offset == 0 ? gap->length : 0;
    return at_start + std::max<int64_t>(0, closed_at.value_or(0) - size);
  }
};

struct LogPiece {
  int64_t offset = 0;
  int64_t line = 0;  ///< the line feeds before it
  Time time;         ///< when its frame's first byte was stored
  std::string bytes;
};

}  // namespace weft::daemon
