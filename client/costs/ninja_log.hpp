#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/edge.hpp"

namespace weft::client {

struct NinjaLog {
  std::string name;       ///< for errors
  std::string directory;  ///< where ninja ran
  Time written_at{};      ///< the file's time, which is when the last edge ended
};

enum class Builds { all, last };

bool is_ninja_log(std::string_view text);

/// One edge for each command, as it last ran. Reads versions 5 to 7; throws InputError with the line.
/// The log does not say when a build began, so earlier builds are laid end to end before the last.
std::vector<Edge> parse_ninja_log(std::string_view text, const NinjaLog& log, Builds builds = Builds::all);

}  // namespace weft::client
