#include <algorithm>
#include <array>
#include <atomic>

#include "client/agent/platform.hpp"
#include "runners/supervisor/process/machine.hpp"
#include "runners/supervisor/process/windows.hpp"

namespace weft::client::agent {
namespace {

// A console handler can reach nothing but globals. Windows calls it on a new thread.
std::function<void()> termination_handler;
std::atomic_flag termination_seen;

BOOL WINAPI note_termination(DWORD event) {
  if (!termination_seen.test_and_set()) termination_handler();
  // After the other events, returning ends the process before it has reported.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

std::string host_name() {
  std::array<wchar_t, 256> name{};
  DWORD size = name.size();
  GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
  return supervisor::windows::narrow(name.data());
}

Resources runner_resources() {
  return {static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)), supervisor::memory_limit()};
}

fs::path own_program() {
  std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), path.size()));
  return path;
}

Time changed_at(const fs::path& file) {
  constexpr int64_t kTicksPerMillisecond = 10'000;
  constexpr Duration kFrom1601To1970 = std::chrono::seconds(11'644'473'600);
  const HANDLE handle =
      CreateFileW(file.c_str(), FILE_READ_ATTRIBUTES, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                  OPEN_EXISTING, 0, nullptr);
  if (handle == INVALID_HANDLE_VALUE) return {};
  FILE_BASIC_INFO facts{};
  GetFileInformationByHandleEx(handle, FileBasicInfo, &facts, sizeof facts);
  CloseHandle(handle);
  const int64_t ticks = std::max(facts.ChangeTime.QuadPart, facts.LastWriteTime.QuadPart);
  return Time(Duration(ticks / kTicksPerMillisecond) - kFrom1601To1970);
}

std::string take_variable(const std::string& name) {
  std::string value = environment(name).value_or("");
  _putenv_s(name.c_str(), "");
  return value;
}

// Only a local pool starts several agents in one folder, and weftd does not run here.
FolderLock::FolderLock(const fs::path& /*folder*/) {}
FolderLock::~FolderLock() = default;
bool FolderLock::try_lock() const { return true; }

void on_termination(std::function<void()> asked) {
  termination_handler = std::move(asked);
  SetConsoleCtrlHandler(note_termination, TRUE);
}

}  // namespace weft::client::agent
