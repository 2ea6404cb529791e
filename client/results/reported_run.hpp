#pragma once

#include <string>
#include <vector>

#include "common/json.hpp"

/// A run of `read_run`, as its report shows it.
namespace weft::client::results {

/// Gives its jobs their usual times from `history`, which is what `read_history` gives. A pull request is set against
/// its base branch's runs, where there are any.
Json against_history(Json run, std::vector<Json> history);

/// Fails the run for a reason that none of its jobs shows.
void object_to(Json& run, const std::string& reason);

/// Fails the run where its gate does, so that no page is greener than the gate.
void follow_gate(Json& run);

}  // namespace weft::client::results
