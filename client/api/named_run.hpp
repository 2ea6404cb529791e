#pragma once

#include "client/api/api.hpp"

namespace weft::client {

/// The run that a word stands for: its id, `last`, or a branch for its newest run. `filters` are those of GET /runs.
int64_t named_run(Api& api, const std::string& word, Values filters);

/// Two runs to compare. A branch is looked for among the runs of the other's spec.
std::pair<int64_t, int64_t> named_runs(Api& api, const std::string& first, const std::string& second,
                                       const Values& filters);

}  // namespace weft::client
