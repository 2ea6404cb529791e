#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cerrno>

#include "client/exec/passthrough.hpp"
#include "common/crypto.hpp"

namespace weft::client::exec {

void use_binary_streams() {
  for (const int descriptor : {0, 1, 2}) _setmode(descriptor, _O_BINARY);
}

void ignore_broken_pipes() {}

// Handlers are called newest first, so this one comes before the supervisor's.
void restore_signals() {
  SetConsoleCtrlHandler([](DWORD /*event*/) -> BOOL { ExitProcess(STATUS_CONTROL_C_EXIT); }, TRUE);
}

std::function<void()> remember_terminal() {
  const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  DWORD mode = 0;
  if (GetConsoleMode(input, &mode) == 0) return [] {};
  return [input, mode] { SetConsoleMode(input, mode); };
}

bool streams_are_one() { return GetStdHandle(STD_OUTPUT_HANDLE) == GetStdHandle(STD_ERROR_HANDLE); }

std::FILE* open_temporary_file() {
  std::error_code none;
  // D deletes it on closing, and N keeps it from children.
  return _wfopen((fs::temp_directory_path(none) / ("weft-" + random_hex(8))).c_str(), L"w+bDN");
}

int write_fully(Stream stream, std::string_view bytes) {
  const HANDLE handle = GetStdHandle(stream == Stream::out ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    if (WriteFile(handle, bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr) != 0) continue;
    const DWORD error = GetLastError();
    if (error == ERROR_BROKEN_PIPE || error == ERROR_NO_DATA) return EPIPE;
    return error == ERROR_DISK_FULL ? ENOSPC : EIO;
  }
  return 0;
}

}  // namespace weft::client::exec
