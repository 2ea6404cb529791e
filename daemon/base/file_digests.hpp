#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "common/files.hpp"

namespace weft::daemon {

/// The SHA-256 of files. Each is read once for as long as it stays unchanged. Any thread may call it.
class FileDigests {
 public:
  /// Throws std::system_error where the file cannot be read.
  std::string of(const fs::path& path);
  /// The same, but reads nothing: unset unless it has been read since it last changed.
  std::optional<std::string> known(const fs::path& path);
  /// For a file whose bytes were digested as they were written.
  void remember(const fs::path& path, std::string hex);

 private:
  struct Version {
    int64_t size = 0;
    uint64_t inode = 0;
    int64_t changed_ns = 0;  ///< unlike the time of modification, no program can set it back
    bool operator==(const Version&) const = default;
  };
  struct Known {
    Version version;
    std::string hex;
  };

  static Version version_of(const fs::path& path);
  void keep(const fs::path& path, Known known);

  std::mutex mutex_;
  std::map<std::string, Known> known_;
};

}  // namespace weft::daemon
