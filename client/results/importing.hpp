#pragma once

#include "client/api/api.hpp"

namespace weft::client::results {

/// Gives the daemon the runs of a results folder or a history folder. What it has already is not added again.
/// `repository`, unless it is empty, replaces theirs. Returns {runs: [{id, url, name, state, jobs}], logs}.
Json import_folder(Api& api, const fs::path& folder, const std::string& repository);

}  // namespace weft::client::results
