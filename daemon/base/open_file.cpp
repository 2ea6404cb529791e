#include "daemon/base/open_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/error.hpp"

namespace weft::daemon {
namespace {

bool write_fully(int descriptor, int64_t position, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor, bytes.data(), bytes.size(), position);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    position += count;
    bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace

OpenFile::OpenFile(fs::path path, Mode mode) : path_(std::move(path)) {
  const int flags = O_CLOEXEC | O_NOFOLLOW | (mode == Mode::read ? O_RDONLY : O_RDWR | O_CREAT);
  descriptor_ = ::open(path_.c_str(), flags, 0600);
  if (descriptor_ < 0 && errno == ENOENT && mode == Mode::write) {
    fs::create_directories(path_.parent_path());
    descriptor_ = ::open(path_.c_str(), flags, 0600);
  }
  if (descriptor_ < 0) throw_errno("cannot open " + path_.string());
}

OpenFile::~OpenFile() { ::close(descriptor_); }

int64_t OpenFile::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) throw_errno("cannot read " + path_.string());
  return status.st_size;
}

std::string OpenFile::read(int64_t position, size_t length) const {
  std::string bytes(length, '\0');
  size_t filled = 0;
  while (filled < length) {
    const ssize_t count = ::pread(descriptor_, &bytes[filled], length - filled, position + filled);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("cannot read " + path_.string());
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

void OpenFile::write_end(int64_t position, std::string_view head, std::string_view body) {
  const int64_t length = size();
  // Writing past the end of a file that was cut would fill it with NUL bytes.
  if (length < position)
    throw std::system_error(std::make_error_code(std::errc::io_error), path_.string() + " was cut");
  if (length > position && ::ftruncate(descriptor_, position) != 0) throw_errno("cannot mend " + path_.string());
  if (!write_fully(descriptor_, position, head) || !write_fully(descriptor_, position + std::ssize(head), body)) {
    const int reason = errno;
    std::ignore = ::ftruncate(descriptor_, position);
    errno = reason;
    throw_errno("cannot write " + path_.string());
  }
  // Starts the disk on each finished stretch, so that the last sync has little left to wait for.
  constexpr int64_t kStretch = 2 << 20;
  const int64_t finished = (position + std::ssize(head) + std::ssize(body)) / kStretch * kStretch;
  if (finished > position) ::sync_file_range(descriptor_, finished - kStretch, kStretch, SYNC_FILE_RANGE_WRITE);
}

void OpenFile::sync() const {
  if (::fsync(descriptor_) != 0) throw_errno("cannot sync " + path_.string());
}

int64_t bytes_in_folder(const fs::path& folder) {
  int64_t total = 0;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    const auto size = entry.file_size(missing);
    if (!missing) total += static_cast<int64_t>(size);
  }
  return total;
}

int64_t size_on_disk(const fs::path& file) {
  std::error_code missing;
  const auto size = fs::file_size(file, missing);
  return missing ? 0 : static_cast<int64_t>(size);
}

void sync_folders(fs::path folder, const fs::path& top) {
  for (; folder.native().size() >= top.native().size() && folder.has_relative_path(); folder = folder.parent_path()) {
    OpenFile(folder / ".", OpenFile::Mode::read).sync();
  }
}

}  // namespace weft::daemon
