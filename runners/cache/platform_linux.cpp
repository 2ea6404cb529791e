#include <fmt/format.h>
#include <sys/stat.h>

#include <csignal>

#include "common/text.hpp"
#include "runners/cache/platform.hpp"
#include "runners/supervisor/process/posix.hpp"
#include "runners/supervisor/process/procfs.hpp"

namespace weft::cache {

namespace procfs = supervisor::procfs;

std::optional<FileStamp> stamp_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto time = [](timespec at) { return std::chrono::seconds(at.tv_sec) + std::chrono::nanoseconds(at.tv_nsec); };
  return FileStamp{status.st_dev,        status.st_ino,        status.st_size,
                   time(status.st_mtim), time(status.st_ctim), S_ISREG(status.st_mode)};
}

int64_t available_memory() {
  return procfs::number_after(procfs::read_text("/proc/meminfo"), "MemAvailable:").value_or(0) * 1024;
}

std::vector<int64_t> ancestors_of(int64_t process) {
  std::vector<int64_t> ancestors;
  for (auto stat = procfs::read_stat(process); stat; stat = procfs::read_stat(ancestors.back()))
    ancestors.push_back(stat->process.parent);
  return ancestors;
}

std::vector<std::string> arguments_of(int64_t process) { return split(procfs::read_text(process, "cmdline"), '\0'); }

fs::path directory_of(int64_t process) { return procfs::read_link(fmt::format("/proc/{}/cwd", process)); }

struct JobProcesses::Native {
  supervisor::posix::Descendants descendants{""};
};

JobProcesses::JobProcesses() : native_(std::make_unique<Native>()) {}
JobProcesses::~JobProcesses() = default;

std::vector<supervisor::Process> JobProcesses::list() const { return native_->descendants.list(); }

void JobProcesses::kill(const supervisor::Process& process) const { native_->descendants.signal(process, SIGKILL); }

}  // namespace weft::cache
