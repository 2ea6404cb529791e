#pragma once

#include <vector>

#include "client/results/ledger.hpp"

namespace weft::client::results {

/// The run of `read_run`, without its `gate`. An empty run fails, unless `allow_empty`.
Json run_view(const Origin& origin, const std::vector<const Entry*>& entries, bool allow_empty);

}  // namespace weft::client::results
