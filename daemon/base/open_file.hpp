#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/files.hpp"

namespace weft::daemon {

/// A descriptor that no child inherits. Every failure throws std::system_error.
class OpenFile {
 public:
  /// `write` makes the file, and its folders, where they are missing.
  enum class Mode { read, write };

  OpenFile(fs::path path, Mode mode);
  OpenFile(const OpenFile&) = delete;
  ~OpenFile();

  int64_t size() const;
  /// Fewer bytes only at the file's end.
  std::string read(int64_t position, size_t length) const;
  /// Makes `head` and `body` the file's end, from `position`. Where that fails, the file ends at `position`.
  void write_end(int64_t position, std::string_view head, std::string_view body);
  void sync() const;

 private:
  fs::path path_;
  int descriptor_;
};

/// Both give 0 for what is missing. The first counts only the files directly in the folder.
int64_t bytes_in_folder(const fs::path& folder);
int64_t size_on_disk(const fs::path& file);

/// Waits until the names in `folder`, and in those above it up to `top`, are on the disk.
void sync_folders(fs::path folder, const fs::path& top);

}  // namespace weft::daemon
