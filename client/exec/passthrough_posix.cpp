#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "client/exec/passthrough.hpp"
#include "runners/supervisor/process/descriptor.hpp"

namespace weft::client::exec {

void use_binary_streams() {}

void ignore_broken_pipes() { std::signal(SIGPIPE, SIG_IGN); }

void restore_signals() {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

std::function<void()> remember_terminal() {
  const auto terminal = std::make_shared<supervisor::Descriptor>(open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK));
  termios modes{};
  if (!*terminal || tcgetpgrp(terminal->get()) != getpgrp() || tcgetattr(terminal->get(), &modes) != 0) return [] {};
  return [terminal, modes] {
    // A shell in the job may have died with the terminal in its hands. A group that lives is the user's, after `bg`.
    const pid_t holder = tcgetpgrp(terminal->get());
    if (holder != getpgrp() && kill(-holder, 0) == 0) return;
    const auto before = std::signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(terminal->get(), getpgrp());
    tcsetattr(terminal->get(), TCSANOW, &modes);
    std::signal(SIGTTOU, before);
  };
}

bool streams_are_one() {
  struct stat out{};
  struct stat err{};
  return fstat(1, &out) == 0 && fstat(2, &err) == 0 && out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

std::FILE* open_temporary_file() {
  std::error_code none;
  std::string path = fs::temp_directory_path(none) / "weft-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  unlink(path.c_str());
  return fdopen(descriptor, "w+b");
}

int write_fully(Stream stream, std::string_view bytes) {
  const int descriptor = stream == Stream::out ? 1 : 2;
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {  // Node.js leaves its children's pipes non-blocking
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace weft::client::exec
