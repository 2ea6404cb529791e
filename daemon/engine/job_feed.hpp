#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "common/json.hpp"

namespace weft::daemon {

/// What a live view needs and the database need not keep: which jobs changed lately, and how running ones progress.
class JobFeed {
 public:
  struct Entry {
    int64_t run = 0;
    int64_t job = 0;
  };

  JobFeed();

  /// Jobs whose change is about to be stored. A reader may find it in the database before they are touched.
  void set_storing(std::vector<Entry> jobs);
  void touch(int64_t run, int64_t job);
  int64_t version();
  /// Whether no job of the run has been touched after `version`.
  bool is_quiet_since(int64_t run, int64_t version);
  /// Every job that a snapshot of the database, taken before this call, may have in a later state than `version`.
  /// Absent where `version` is too old to tell, or from another start of the daemon.
  std::optional<std::vector<int64_t>> changed_since(int64_t run, int64_t version);

  /// Null removes it. Returns whether it differs from what was there.
  bool set_progress(int64_t job, const Json& progress);
  Json progress(int64_t job);

 private:
  std::optional<std::set<int64_t>> touched_since(int64_t run, int64_t version) const;

  std::mutex mutex_;
  int64_t version_;
  std::deque<Entry> recent_;
  std::vector<Entry> storing_;
  std::unordered_map<int64_t, Json> progress_;
};

}  // namespace weft::daemon
