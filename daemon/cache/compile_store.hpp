#pragma once

#include <atomic>
#include <mutex>

#include "common/units.hpp"
#include "daemon/cache/claims.hpp"
#include "daemon/cache/entry_folder.hpp"
#include "daemon/cache/scope.hpp"

namespace weft::daemon {

/// The compiles that jobs share, and who is making which. Any thread may call. Throws InputError on a bad key.
class CompileStore {
 public:
  struct Found {
    std::optional<EntryFolder::Entry> entry;
    bool claimed_by_another = false;
  };

  struct Holder {
    std::string name;   ///< empty for one who only looks
    Duration lease{0};  ///< its claim lapses unless it is renewed within this
  };

  struct Figures {
    std::map<std::string, EntryFolder::Usage> owners;
    EntryFolder::Usage total;
    int64_t limit = 0;
    /// Since the daemon started.
    int64_t found = 0;
    int64_t missing = 0;
    int64_t waits = 0;
    int64_t stored = 0;
    int64_t dropped = 0;
    EntryFolder::Counters removed;
  };

  CompileStore(const fs::path& folder, int64_t limit) : entries_(folder, limit) {}

  /// Where the entry is missing, `holder` claims it.
  Found fetch(const CacheScope& scope, const std::string& key, const Holder& holder);
  /// What does not fit is dropped. Throws InputError where the bytes do not have that digest.
  void put(const CacheScope& scope, const std::string& key, std::string_view bytes, const std::string& sha256);
  void renew(const CacheScope& scope, const std::string& key, const Holder& holder);
  void release(const CacheScope& scope, const std::string& key, const Holder& holder);

  EntryFolder& entries() { return entries_; }
  Figures figures() const;

 private:
  std::optional<EntryFolder::Entry> find(const CacheScope& scope, const std::string& key);

  EntryFolder entries_;
  std::mutex mutex_;
  Claims claims_;
  std::atomic<int64_t> found_ = 0;
  std::atomic<int64_t> missing_ = 0;
  std::atomic<int64_t> waits_ = 0;
  std::atomic<int64_t> stored_ = 0;
  std::atomic<int64_t> dropped_ = 0;
};

}  // namespace weft::daemon
