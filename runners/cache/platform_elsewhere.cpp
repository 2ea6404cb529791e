#ifndef __linux__

#include "runners/cache/platform.hpp"

// Never called, since kAvailable is false.
namespace weft::cache {

std::optional<FileStamp> stamp_of(const std::string& /*path*/) { return std::nullopt; }
int64_t available_memory() { return 0; }
std::vector<int64_t> ancestors_of(int64_t /*process*/) { return {}; }
std::vector<std::string> arguments_of(int64_t /*process*/) { return {}; }
fs::path directory_of(int64_t /*process*/) { return {}; }

struct JobProcesses::Native {};
JobProcesses::JobProcesses() = default;
JobProcesses::~JobProcesses() = default;
std::vector<supervisor::Process> JobProcesses::list() const { return {}; }
void JobProcesses::kill(const supervisor::Process& /*process*/) const {}

}  // namespace weft::cache

#endif
