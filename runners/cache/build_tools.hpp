#pragma once

#include "common/files.hpp"
#include "common/work.hpp"

/// Brings a job's compiles to `weft launch` with no change to its script.
namespace weft::cache {

struct Hooks {
  /// To add to the job's variables.
  Values variables;
  /// Goes first on rattler-build's PATH, which is all that it keeps of the environment.
  fs::path recipe_hook_folder;
};

/// Writes the scripts for a job with these variables. They are kept in the user's cache folder, since a build folder
/// that outlasts the job remembers its compiler's path; failing that, in `spare_folder`.
Hooks install_hooks(const fs::path& weft, const Values& job_variables, const fs::path& spare_folder);

/// The value that the job sees.
const std::string* last_value(const Values& variables, std::string_view name);

}  // namespace weft::cache
