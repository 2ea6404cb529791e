#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/files.hpp"

namespace weft::client::workflows {

struct SourceLine {
  std::string file;  ///< from the checkout's root, with forward slashes
  int line = 0;
};

/// The first place that `text` names in a file of the checkout, in the words of gcc, MSVC, nvcc, CMake or Python. Tools
/// give paths from a build folder, a container or a copy of the source, so a path may be matched by its end.
std::optional<SourceLine> find_source_line(std::string_view text, const fs::path& checkout);

}  // namespace weft::client::workflows
