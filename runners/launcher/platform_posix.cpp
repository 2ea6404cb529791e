#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <thread>

#include "common/error.hpp"
#include "common/text.hpp"
#include "runners/launcher/platform.hpp"
#include "runners/launcher/scratch_file.hpp"

extern char** environ;

namespace weft::launcher {
namespace {

constexpr int kEndingSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
constexpr auto kWatchInterval = std::chrono::milliseconds(10);
#ifdef __APPLE__
constexpr int64_t kMaxRssUnit = 1;
#else
constexpr int64_t kMaxRssUnit = 1024;
#endif

std::atomic<pid_t> running_child = 0;

void pass_on_signal(int number) {
  if (const pid_t child = running_child; child > 0) {
    kill(child, number);
  } else {
    _exit(128 + number);
  }
}

// Signals stay blocked until the handler knows the child, so that none is lost in between.
int spawn_child(const Words& command, pid_t& child) {
  sigset_t ending;
  sigset_t before;
  sigemptyset(&ending);
  for (const int number : kEndingSignals) sigaddset(&ending, number);
  sigprocmask(SIG_BLOCK, &ending, &before);
  for (const int number : kEndingSignals) {
    if (std::signal(number, pass_on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGCHLD, SIG_DFL);  // ignored, it would take the exit status with it

  std::vector<char*> words;
  for (const auto& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&child, words[0], nullptr, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) running_child = child;
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return error;
}

// Leaves the child a zombie, so that the last look still finds its totals.
void watch_until_exit(pid_t child, const std::function<void(int)>& watch) {
  for (bool exited = false; !exited;) {
    std::this_thread::sleep_for(kWatchInterval);
    siginfo_t info{};
    exited = waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
    watch(child);
  }
}

double timeval_seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

Usage run_command(const Words& command, const Values& variables, const std::function<void(int)>& watch) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  int error = spawn_child(command, child);
  if (error == ENOEXEC) {
    // make and ninja start a script without a #! line through the shell, so the build works without the launcher.
    Words through_shell{"/bin/sh", "-c", R"(exec "$0" "$@")"};
    through_shell.insert(through_shell.end(), command.begin(), command.end());
    error = spawn_child(through_shell, child);
  }
  if (error != 0) {
    std::fputs(fmt::format("weft: cannot run {}: {}\n", quote(command[0]), std::strerror(error)).c_str(), stderr);
    return {.exit_code = error == ENOENT ? 127 : 126};
  }
  if (watch) watch_until_exit(child, watch);
  int status = 0;
  rusage usage{};
  while (wait4(child, &status, 0, &usage) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for " + quote(command[0]));
  }
  running_child = 0;
  return {.exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          .cpu_seconds = timeval_seconds(usage.ru_utime) + timeval_seconds(usage.ru_stime),
          .peak_memory_bytes = usage.ru_maxrss * kMaxRssUnit};
}

namespace {

struct Answer {
  bool passed = false;
  std::string messages;
};

Answer ask_program(const Words& command) {
  const ScratchFile messages(fs::temp_directory_path() / fmt::format("weft-{}.txt", unique_name()));
  Words redirected{"/bin/sh", "-c", R"(set -C; export LC_ALL=C; exec "$@" < /dev/null > "$0" 2>&1)",
                   messages.path().string()};
  redirected.insert(redirected.end(), command.begin(), command.end());
  const bool passed = run_command(redirected).exit_code == 0;
  return {passed, read_file(messages.path())};
}

}  // namespace

std::string messages_of(const Words& command) { return ask_program(command).messages; }

std::optional<std::string> messages_if_passes(const Words& command) {
  Answer answer = ask_program(command);
  return answer.passed ? std::optional(std::move(answer.messages)) : std::nullopt;
}

std::optional<double> finished_children_cpu(int process, std::string_view program) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status);
  const std::string head = fmt::format("{} ({}) ", process, program);
  if (!status.starts_with(head)) return std::nullopt;
  const auto fields = split(std::string_view(status).substr(head.size()), ' ');
  constexpr size_t kChildUser = 13;
  if (fields.size() < kChildUser + 2) return std::nullopt;
  const int64_t ticks =
      parse_integer(fields[kChildUser]).value_or(0) + parse_integer(fields[kChildUser + 1]).value_or(0);
  return static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

void append_whole(const fs::path& file, std::string_view bytes) {
  // Without O_NONBLOCK, a pipe in the file's place would hang the build.
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) throw_errno("cannot open " + quote(file.string()));
  // O_APPEND is enough on a local disk. The lock is for NFS, and for taking back half a line on a full disk.
  const bool locked = flock(descriptor, LOCK_EX) == 0;
  const off_t before = lseek(descriptor, 0, SEEK_END);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const ssize_t written = write(descriptor, bytes.data(), bytes.size());
  int error = written < 0 ? errno : ENOSPC;
  std::signal(SIGXFSZ, handler);
  const bool whole = written == static_cast<ssize_t>(bytes.size());
  if (!whole && written > 0 && locked && ftruncate(descriptor, before) != 0) error = errno;
  close(descriptor);
  if (whole) return;
  errno = error;
  throw_errno("cannot write to " + quote(file.string()));
}

std::string unique_name() {
  return fmt::format("{:x}-{:x}", std::chrono::system_clock::now().time_since_epoch().count(), getpid());
}

}  // namespace weft::launcher
