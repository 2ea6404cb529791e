#include "daemon/operation/backup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "common/crypto.hpp"
#include "common/error.hpp"
#include "daemon/operation/data_folder.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon {
namespace {

bool is_gone(const std::error_code& failure) { return failure == std::errc::no_such_file_or_directory; }

// A running attempt's files come and go.
std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  std::error_code failure;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator at(folder, failure); !failure && at != fs::directory_iterator(); at.increment(failure)) {
    entries.push_back(*at);
  }
  if (failure && !is_gone(failure)) throw fs::filesystem_error("cannot list", folder, failure);
  std::ranges::sort(entries);
  return entries;
}

std::map<fs::path, uintmax_t> file_sizes(const fs::path& folder) {
  std::map<fs::path, uintmax_t> sizes;
  std::error_code ignored;
  for (const auto& entry : entries_of(folder)) {
    if (entry.is_regular_file(ignored)) sizes[entry.path()] = entry.file_size(ignored);
  }
  return sizes;
}

// One log's files must agree with each other, so they are copied again if they changed meanwhile. One that never
// rests belongs to a running attempt, and reads like a log that a crash cut short.
void copy_folder(const fs::path& from, const fs::path& to) {
  for (int tries = 0; tries < 3; ++tries) {
    fs::remove_all(to);
    fs::create_directory(to);
    const auto before = file_sizes(from);
    for (const auto& [file, size] : before) {
      std::error_code failure;
      fs::copy_file(file, to / file.filename(), failure);
      if (failure && !is_gone(failure)) throw fs::filesystem_error("cannot copy", file, to, failure);
    }
    if (file_sizes(from) == before) break;
  }
  std::error_code ignored;
  for (const auto& entry : entries_of(from)) {
    if (entry.is_directory(ignored)) copy_folder(entry.path(), to / entry.path().filename());
  }
}

void wait_for_disk(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = descriptor >= 0 && syncfs(descriptor) == 0;
  close(descriptor);
  if (!synced) throw_errno("cannot write the backup");
}

}  // namespace

void back_up(const fs::path& data, const fs::path& target) {
  require_data_folder(data);
  if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target))) {
    throw InputError(fmt::format("{} exists; name a new folder for the backup", target.string()));
  }
  const fs::path whole = fs::weakly_canonical(fs::absolute(target) / "").parent_path();
  for (const char* name : {"logs", "artifacts"}) {
    const fs::path copied = fs::weakly_canonical(fs::absolute(data / name));
    if (std::ranges::mismatch(copied, whole).in1 != copied.end()) continue;
    throw InputError(fmt::format("{} is inside {}, which the backup copies; name a folder outside it", target.string(),
                                 copied.string()));
  }
  const fs::path partial = whole.string() + ".partial-" + random_hex(4);
  fs::create_directories(partial);
  try {
    fs::permissions(partial, fs::perms::owner_all);
    const FilesHold hold(data, FilesHold::For::reading);
    // The database goes first: every file that it names is then already there.
    copy_database(data / kDatabaseFile, partial / kDatabaseFile);
    // With its `lock`, a backup gains no file from a daemon that is too old to open it.
    for (const char* name : {"token", "secret", "weftd.yml", "lock"}) {
      if (fs::exists(data / name)) fs::copy_file(data / name, partial / name);
    }
    for (const char* name : {"logs", "artifacts"}) copy_folder(data / name, partial / name);
    wait_for_disk(partial);
    fs::rename(partial, fs::absolute(target));
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
}

}  // namespace weft::daemon
