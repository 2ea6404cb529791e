#include "daemon/base/file_digests.hpp"

#include <sys/stat.h>

#include "common/crypto.hpp"
#include "common/error.hpp"
#include "daemon/base/open_file.hpp"

namespace weft::daemon {

FileDigests::Version FileDigests::version_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw_errno("cannot read " + path.string());
  return {status.st_size, status.st_ino, status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

void FileDigests::keep(const fs::path& path, Known known) {
  constexpr size_t kMostKnown = 20'000;
  const std::lock_guard lock(mutex_);
  if (known_.size() >= kMostKnown) known_.clear();
  known_[path] = std::move(known);
}

void FileDigests::remember(const fs::path& path, std::string hex) { keep(path, {version_of(path), std::move(hex)}); }

std::optional<std::string> FileDigests::known(const fs::path& path) {
  const Version version = version_of(path);
  const std::lock_guard lock(mutex_);
  const auto found = known_.find(path);
  if (found == known_.end() || found->second.version != version) return std::nullopt;
  return found->second.hex;
}

std::string FileDigests::of(const fs::path& path) {
  if (auto hex = known(path)) return *std::move(hex);
  const Version version = version_of(path);
  constexpr int64_t kPiece = 256 << 10;
  const OpenFile file(path, OpenFile::Mode::read);
  Sha256 digest;
  for (int64_t at = 0; at < version.size; at += kPiece) digest.add(file.read(at, kPiece));
  std::string hex = digest.hex();
  keep(path, {version, hex});
  return hex;
}

}  // namespace weft::daemon
