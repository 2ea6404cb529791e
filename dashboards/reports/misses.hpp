#pragma once

#include <vector>

#include "common/edge.hpp"

namespace weft::reports {

/// The compiles that the compile store did not have, slowest first: [{source, output, reason, detail, seconds}].
Json list_misses(const std::vector<Edge>& edges);

/// Their time by cause, the largest first: [{reason, detail, compiles, seconds, slowest}].
Json group_misses(const std::vector<Edge>& edges, size_t limit);

/// {misses, miss_reasons}, both whole.
Json miss_report(const std::vector<Edge>& edges);

}  // namespace weft::reports
