#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <unordered_map>

#include "common/compile_entry.hpp"

namespace weft::daemon {

/// The compile store's files: v1/OWNER/XX/NAME, each a CompileEntry. A file's time is that
/// of its last use. Nothing is synced: a file that a crash has damaged fails its check, and is a miss.
/// Any thread may call.
class EntryFolder {
 public:
  using Entry = CompileEntry;
  struct Usage {
    int64_t entries = 0;
    int64_t bytes = 0;
  };
  struct Counters {
    int64_t evicted = 0;
    int64_t damaged = 0;
  };

  /// Touches no file yet.
  EntryFolder(const fs::path& folder, int64_t limit);

  /// Counts the files of an earlier daemon, which may take a while. They can be read meanwhile.
  void take_stock(const std::stop_token& stop);

  /// `name` is 64 hexadecimal digits.
  std::optional<Entry> read(const std::string& owner, const std::string& name);
  bool has(const std::string& owner, const std::string& name) const;
  /// Makes room by removing what was used longest ago. False where it does not fit or cannot be written.
  bool write(const std::string& owner, const std::string& name, std::string_view bytes, const std::string& sha256,
             int64_t run);
  /// Removes one owner's entries, or all.
  Usage clear(const std::optional<std::string>& owner);

  std::map<std::string, Usage> usage() const;
  Counters counters() const;
  int64_t limit() const { return limit_; }

 private:
  struct Item {
    std::string path;  ///< below `folder_`
    int64_t size = 0;
  };
  using Order = std::list<Item>;

  void note(const std::string& path, int64_t size, Order::iterator before);
  void forget(const std::string& path);
  void remove(const std::string& path);
  void make_room(int64_t size);
  std::string owner_folder(const std::string& owner) const;

  const fs::path folder_;
  const int64_t limit_;
  mutable std::mutex mutex_;
  Order by_use_;  // the oldest first
  std::unordered_map<std::string_view, Order::iterator> items_;
  std::map<std::string, Usage> usage_;  // by owner's folder
  std::map<std::string, std::string> owners_;
  int64_t bytes_ = 0;
  Counters counters_;
};

}  // namespace weft::daemon
