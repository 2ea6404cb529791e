#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "client/command.hpp"
#include "common/files.hpp"
#include "common/units.hpp"

/// Running jobs with folders in the daemon's place.
namespace weft::client::here {

/// What `weft run --here` and `weft exec` both take. A path is empty where it was not given.
struct Folders {
  fs::path results;
  fs::path cache;
  int64_t cache_size = 0;
  fs::path history;
  std::optional<std::chrono::steady_clock::time_point> deadline;  ///< of --until
};

std::vector<Option> folder_options();
/// Throws InputError.
Folders folders_from(const Arguments& arguments);

/// What tells this run's compiles from earlier ones. The rows of a provider's run agree on it.
int64_t new_store_run();

}  // namespace weft::client::here
