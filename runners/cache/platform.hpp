#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "common/units.hpp"
#include "runners/supervisor/process/process.hpp"

/// What the compile desk needs of the system. Only Linux gives it.
namespace weft::cache {

#ifdef __linux__
constexpr bool kAvailable = true;
#else
constexpr bool kAvailable = false;
#endif

/// Where two of these are equal, the file or folder has not changed.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  std::chrono::nanoseconds modified{0};  ///< since 1970
  std::chrono::nanoseconds changed{0};
  bool is_plain_file = false;
  bool operator==(const FileStamp&) const = default;
};

std::optional<FileStamp> stamp_of(const std::string& path);

/// What the machine can still give without swapping; 0 if unknown.
int64_t available_memory();

/// The processes above this one, nearest first.
std::vector<int64_t> ancestors_of(int64_t process);
std::vector<std::string> arguments_of(int64_t process);
fs::path directory_of(int64_t process);

/// The processes that come to descend from this one.
class JobProcesses {
 public:
  JobProcesses();
  ~JobProcesses();

  /// Parents first, each followed by its descendants.
  std::vector<supervisor::Process> list() const;
  void kill(const supervisor::Process& process) const;

 private:
  struct Native;
  std::unique_ptr<Native> native_;
};

}  // namespace weft::cache
