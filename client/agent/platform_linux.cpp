#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "client/agent/platform.hpp"
#include "runners/supervisor/process/machine.hpp"

namespace weft::client::agent {
namespace {

// Without a limit the file reads "max", which is no number.
int container_cpus(int otherwise) {
  int64_t quota = 0;
  int64_t period = 0;
  const bool limited = std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && quota > 0 && period > 0;
  return limited ? static_cast<int>(std::min<int64_t>(otherwise, (quota + period - 1) / period)) : otherwise;
}

}  // namespace

Resources runner_resources() {
  Resources runner{static_cast<int>(std::max(1U, std::thread::hardware_concurrency())), supervisor::memory_limit()};
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) runner.cpus = CPU_COUNT(&allowed);
  runner.cpus = container_cpus(runner.cpus);
  std::error_code no_driver;
  runner.gpus = static_cast<int>(std::distance(fs::directory_iterator("/proc/driver/nvidia/gpus", no_driver), {}));
  return runner;
}

fs::path own_program() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown);
}

}  // namespace weft::client::agent
