#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>

#include "common/json.hpp"

namespace weft::supervisor {

/// What a job's log says that it was built with: the packages that conda, mamba, rattler-build, pip, uv and apt list,
/// the compilers that CMake and Meson find, and the images that Docker pulls. Its memory is bounded.
///
/// Lines are read one by one only after a phrase that begins such a list. The rest of a log is skimmed for those.
class Inventory {
 public:
  /// Takes what LineJoiner gives.
  void feed(std::string_view block);

  /// [[kind, name, version]], in the order of the log, after the image of a hosted runner. A conda package's version
  /// has its build after a space.
  Json items() const;

 private:
  bool read_line(std::string_view line);
  void read_pip_list(std::string_view list);
  void add(std::string kind, std::string name, const std::string& version);

  int lines_to_read_ = 0;
  std::string image_digest_;
  std::set<std::array<std::string, 3>> known_;
  Json items_ = Json::array();
};

}  // namespace weft::supervisor
