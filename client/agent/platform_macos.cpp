#include <mach-o/dyld.h>

#include <algorithm>
#include <array>
#include <climits>
#include <thread>

#include "client/agent/platform.hpp"
#include "runners/supervisor/process/machine.hpp"

namespace weft::client::agent {

Resources runner_resources() {
  return {static_cast<int>(std::max(1U, std::thread::hardware_concurrency())), supervisor::memory_limit()};
}

fs::path own_program() {
  std::array<char, PATH_MAX> path{};
  uint32_t size = path.size();
  std::error_code unknown;
  return _NSGetExecutablePath(path.data(), &size) == 0 ? fs::canonical(path.data(), unknown) : fs::path();
}

}  // namespace weft::client::agent
