#pragma once

#include <algorithm>
#include <vector>

#include "daemon/api/router.hpp"

namespace weft::daemon {

/// A list's `limit` and `after`.
struct Page {
  int64_t limit = 1000;
  std::optional<int64_t> after;

  /// One more than is shown tells whether there is a next page.
  int64_t to_read() const { return limit + 1; }

  /// Cuts what was read down to the page, and returns its `next`.
  template <typename Record>
  Json cut(std::vector<Record>& records) const {
    if (std::ssize(records) <= limit) return nullptr;
    records.resize(limit);
    return records.empty() ? after.value_or(0) : records.back().id;
  }
};

inline Page page_of(const Call& call, int64_t usual_limit) {
  Page page{std::min<int64_t>(call.query_integer("limit", usual_limit, 0, INT64_MAX), 10'000)};
  if (call.query("after")) page.after = call.query_integer("after", 0, 0, INT64_MAX);
  return page;
}

}  // namespace weft::daemon
