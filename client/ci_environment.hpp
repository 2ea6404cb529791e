#pragma once

#include <initializer_list>
#include <optional>

#include "common/files.hpp"
#include "common/json.hpp"
#include "common/work.hpp"

/// What GitHub Actions and Azure Pipelines tell a step about why it runs.
namespace weft::client {

/// GitHub's event with `name`, `ref` and `branch` added, and `title` for a pull request. Under Azure the same four,
/// `author`, `fork` and `pull_request`. Empty anywhere else.
Json event_from_environment();

/// The repository and commit being built. For a pull request that is its head, where a commit status is seen.
std::optional<Source> source_from_environment();

/// The first of these variables that is not empty.
std::string first_set(std::initializer_list<const char*> names);

/// The runner's temporary folder, else the system's.
fs::path runner_scratch_folder();

}  // namespace weft::client
