#pragma once

#include <string>

#include "common/files.hpp"
#include "common/json.hpp"

/// A run of `read_run`, as its report shows it.
namespace weft::client::results {

/// Gives its jobs their standing and usual times from a history folder. A pull request is set against its base
/// branch's runs, where there are any.
Json against_history(Json run, const fs::path& folder);

/// Fails the run for a reason that none of its jobs shows.
void object_to(Json& run, const std::string& reason);

/// Fails the run where its gate does, so that no page is greener than the gate.
void follow_gate(Json& run);

}  // namespace weft::client::results
