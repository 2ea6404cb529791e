#include "daemon/operation/data_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "common/error.hpp"
#include "common/text.hpp"

namespace weft::daemon {
namespace {

// A client that looks whether a daemon lives holds the lock for an instant.
bool take_lock(int descriptor) {
  for (int tries = 0; tries < 20; ++tries) {
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace

fs::path default_data_folder() {
  if (const auto home = environment("WEFT_HOME"); home && !home->empty()) return *home;
  if (const auto state = environment("XDG_STATE_HOME"); state && !state->empty()) return fs::path(*state) / "weft";
  if (const auto home = environment("HOME"); home && !home->empty()) return fs::path(*home) / ".local/state/weft";
  throw InputError("there is no HOME to keep data in; name a folder with --data");
}

void require_data_folder(const fs::path& path) {
  if (fs::exists(path / kDatabaseFile)) return;
  throw InputError(
      fmt::format("{} is no data folder: it has no {}; name one with --data", path.string(), kDatabaseFile));
}

// The lock is on the folder itself, so that it can be taken where nothing can be written.
FilesHold::FilesHold(const fs::path& data, For purpose) : descriptor_(open(data.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw_errno("cannot open " + data.string());
  const int taken = flock(descriptor_, purpose == For::reading ? LOCK_SH : LOCK_EX | LOCK_NB);
  held_ = taken == 0 || errno != EWOULDBLOCK;
}

FilesHold::~FilesHold() { close(descriptor_); }

DataFolder::DataFolder(const fs::path& path) : path_(fs::absolute(path).lexically_normal()) {
  std::error_code failure;
  // It holds tokens and logs.
  if (fs::create_directories(path_, failure)) fs::permissions(path_, fs::perms::owner_all, failure);
  lock_ = open((path_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock_ < 0) {
    throw InputError(fmt::format("cannot use {} as the data folder: {}; name another with --data",
                                 display_text(path_.string()), failure ? failure.message() : std::strerror(errno)));
  }
  if (take_lock(lock_)) {
    for (const char* name : {"logs", "artifacts"}) fs::create_directories(path_ / name);
    return;
  }
  close(lock_);
  throw InputError(fmt::format("another weftd is already using {}; stop it, or name another folder with --data",
                               display_text(path_.string())));
}

DataFolder::~DataFolder() {
  std::error_code ignored;
  if (published_) fs::remove(path_ / "pid", ignored);
  close(lock_);
}

// The pid comes last: whoever sees it finds this daemon's address, not an earlier one's.
void DataFolder::publish(const std::string& url, const fs::path& certificate) {
  // A copy, since a renewal changes the original while this one is still served. The file may hold the key too.
  if (!certificate.empty()) write_file(path_ / "certificate.pem", read_file(certificate), true);
  write_file(path_ / "url", url + "\n");
  write_file(path_ / "pid", fmt::format("{}\n", getpid()));
  published_ = true;
}

}  // namespace weft::daemon
