#pragma once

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
};

struct LogPiece {
  int64_t offset = 0;
  int64_t line = 0;  ///< the line feeds before it
  Time time;         ///< when its frame's first byte was stored
  std::string bytes;
};

}  // namespace weft::daemon
