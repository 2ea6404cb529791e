#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "client/agent/platform.hpp"
#include "common/error.hpp"

namespace weft::client::agent {
namespace {

std::array<int, 2> termination_pipe{-1, -1};

void note_termination(int /*signal*/) {
  const int saved = errno;
  std::ignore = ::write(termination_pipe[1], "x", 1);
  errno = saved;
}

// A handler, because a job would inherit a signal that is ignored or blocked.
void handle_signal(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(number, &action, nullptr);
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

Time changed_at(const fs::path& file) {
  struct stat facts{};
  ::stat(file.c_str(), &facts);
#ifdef __APPLE__
  const timespec changed = facts.st_ctimespec;
#else
  const timespec changed = facts.st_ctim;
#endif
  return Time(std::chrono::seconds(changed.tv_sec) + Duration(changed.tv_nsec / 1'000'000));
}

std::string take_variable(const std::string& name) {
  char* stored = std::getenv(name.c_str());
  if (stored == nullptr) return "";
  std::string value = stored;
  // /proc/PID/environ shows this memory even after unsetenv.
  std::memset(stored, 0, value.size());
  ::unsetenv(name.c_str());
  return value;
}

FolderLock::FolderLock(const fs::path& folder) : descriptor_(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {}

FolderLock::~FolderLock() { ::close(descriptor_); }

// A file system without locks must not stop the job.
bool FolderLock::try_lock() const { return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void on_termination(std::function<void()> asked) {
  if (::pipe(termination_pipe.data()) != 0) throw_errno("cannot make a pipe");
  for (const int end : termination_pipe) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) handle_signal(number, note_termination);
  for (const int number : {SIGPIPE, SIGXFSZ}) handle_signal(number, [](int) {});
  std::thread([asked = std::move(asked)] {
    char byte = 0;
    if (::read(termination_pipe[0], &byte, 1) == 1) asked();
  }).detach();
}

}  // namespace weft::client::agent
