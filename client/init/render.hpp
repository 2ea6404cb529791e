#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "common/work.hpp"

namespace weft::client::init {

/// One package that a recipe builds.
struct RenderedOutput {
  std::string name;
  Values variant;                     ///< the keys that it uses
  std::set<std::string> references;   ///< the names in its requirements
  std::set<std::string> tested_with;  ///< the names in its tests' requirements
  bool is_staged = false;             ///< it inherits the files of a staging output
};

/// What `rattler-build build --render-only` gives with these further arguments, run in `root`. Nothing where that
/// program is not installed. Throws InputError, with its message, where it fails.
std::optional<std::vector<RenderedOutput>> render_recipe(const fs::path& root,
                                                         const std::vector<std::string>& arguments);

}  // namespace weft::client::init
