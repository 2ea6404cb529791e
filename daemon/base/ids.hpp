#pragma once

#include <compare>
#include <cstdint>

namespace weft::daemon {

using RunId = int64_t;
using JobId = int64_t;
using SessionId = int64_t;

struct AttemptKey {
  JobId job = 0;
  int attempt = 0;
  auto operator<=>(const AttemptKey&) const = default;
};

}  // namespace weft::daemon
