#pragma once

#include "client/reproduce/past_job.hpp"

namespace weft::client::reproduce {

/// Checks the job's source out into the empty `folder`, fetches its inputs, and runs its setup and its steps, with
/// their output on this process's. With `shell`, the user gets a shell in place of the steps. Returns an exit code.
int replay(Api& api, const PastJob& job, const fs::path& folder, bool shell);

}  // namespace weft::client::reproduce
