#pragma once

#include <algorithm>
#include <cstdint>

#include "common/decimal.hpp"
#include "common/json.hpp"

namespace weft {

/// What became of the compiles of a job with `cache`.
struct CompileCounts {
  int64_t compiled = 0;
  int64_t fetched = 0;
  int64_t uncacheable = 0;
  /// What the fetched ones had taken to compile, less the fetching.
  double seconds_saved = 0;

  CompileCounts& operator+=(const CompileCounts& more) {
    compiled += more.compiled;
    fetched += more.fetched;
    uncacheable += more.uncacheable;
    seconds_saved += more.seconds_saved;
    return *this;
  }

  /// Whether so much was fetched that its time says little of a build from nothing.
  bool is_warm() const { return 10 * fetched > compiled + fetched + uncacheable; }
};

inline Json compile_counts_to_json(const CompileCounts& counts) {
  return {{"compiled", counts.compiled},
          {"fetched", counts.fetched},
          {"uncacheable", counts.uncacheable},
          {"seconds_saved", rounded(counts.seconds_saved)}};
}

/// An agent wrote it, so what is no amount reads as 0.
inline CompileCounts compile_counts_from_json(const Json& object) {
  const auto amount = [&](const char* name) {
    return object.contains(name) && object[name].is_number() ? std::clamp(object[name].get<double>(), 0.0, 1e9) : 0;
  };
  return {static_cast<int64_t>(amount("compiled")), static_cast<int64_t>(amount("fetched")),
          static_cast<int64_t>(amount("uncacheable")), amount("seconds_saved")};
}

}  // namespace weft
