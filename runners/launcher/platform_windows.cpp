#include <fmt/format.h>

#include <chrono>
#include <cstdio>

#include "runners/launcher/platform.hpp"
#include "runners/supervisor/process/tree.hpp"
#include "runners/supervisor/process/windows.hpp"

namespace weft::launcher {
namespace {

namespace windows = supervisor::windows;

constexpr DWORD kWatchMilliseconds = 10;

int64_t largest_process_of(HANDLE job) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  QueryInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits, nullptr);
  return static_cast<int64_t>(limits.PeakProcessMemoryUsed);
}

}  // namespace

// Ctrl-C needs no passing on: Windows sends it to every process of the console.
Usage run_command(const Words& command, const Values& variables, const std::function<void(int)>& watch) {
  supervisor::Program program{
      .arguments = command, .environment = supervisor::own_environment(), .inherit_input = true};
  program.environment.insert(program.environment.end(), variables.begin(), variables.end());
  const auto start = std::chrono::steady_clock::now();
  const windows::Handle job(CreateJobObjectW(nullptr, nullptr));
  windows::Handle child;
  try {
    child = windows::spawn(program, job.get(), GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE));
  } catch (const supervisor::StartError& error) {
    std::fputs(fmt::format("weft: {}\n", error.what()).c_str(), stderr);
    return {.exit_code = error.exit_code()};
  }
  for (bool exited = false; !exited;) {
    exited = WaitForSingleObject(child.get(), watch ? kWatchMilliseconds : INFINITE) != WAIT_TIMEOUT;
    if (watch) watch(static_cast<int>(GetProcessId(child.get())));
  }
  DWORD code = 1;
  GetExitCodeProcess(child.get(), &code);
  return {.exit_code = static_cast<int>(code),
          .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          .cpu_seconds = windows::cpu_seconds_of(job.get()),
          .peak_memory_bytes = largest_process_of(job.get())};
}

// The link options are for ELF, which no compiler here links.
std::string messages_of(const Words& /*command*/) { return {}; }

std::optional<std::string> messages_if_passes(const Words& /*command*/) { return std::nullopt; }

// Windows does not add a child's time to its parent's.
std::optional<double> finished_children_cpu(int /*process*/, std::string_view /*program*/) { return std::nullopt; }

void append_whole(const fs::path& file, std::string_view bytes) {
  // With only the right to append, each write goes whole to the end.
  const windows::Handle opened(CreateFileW(file.c_str(), FILE_APPEND_DATA,
                                           FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_ALWAYS,
                                           FILE_ATTRIBUTE_NORMAL, nullptr));
  DWORD written = 0;
  if (opened.get() == INVALID_HANDLE_VALUE ||
      WriteFile(opened.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &written, nullptr) == 0) {
    windows::throw_last_error("cannot add to the file of costs");
  }
}

std::string unique_name() {
  return fmt::format("{:x}-{:x}", std::chrono::system_clock::now().time_since_epoch().count(), GetCurrentProcessId());
}

}  // namespace weft::launcher
