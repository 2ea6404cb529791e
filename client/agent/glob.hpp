#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"

namespace weft::client::agent {

struct Globbed {
  std::vector<std::string> files;              ///< relative, with `/`, sorted
  std::map<std::string, std::string> skipped;  ///< what matches and cannot be kept, with the reason
};

/// The files under `root` that a relative glob names. `**` is any number of folders, and a folder stands for all that
/// is in it. `{a,b}` is either. A link counts as its target if that is inside `root`; `**` does not go through links.
/// Throws InputError where the glob is absolute or has `..`.
Globbed find_files(const fs::path& root, std::string_view glob);

}  // namespace weft::client::agent
