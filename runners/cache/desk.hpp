#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "common/compile_counts.hpp"
#include "common/files.hpp"
#include "common/work.hpp"
#include "runners/cache/store.hpp"

namespace weft::cache {

/// Serves the compiles and links of one job with `cache`: admits them, and stands between their ccache and the store.
class Desk {
 public:
  struct Settings {
    fs::path weft;  ///< this program
    fs::path session_folder;
    fs::path source_folder;
    fs::path folder;  ///< an empty one in `session_folder`
    std::string job_name;
    Values variables;  ///< the job's
    std::vector<std::string> secrets;
    int cores = 1;
    int64_t memory = 0;
    Duration renew_claims_every{5000};
    /// A compile that uses no processor for this long lets its claim lapse.
    Duration patience{60'000};
    int runners = 1;  ///< that work on the job at once
    /// When the job will be ended. With `has_next_leg`, no compile starts that is known not to end before.
    std::optional<std::chrono::steady_clock::time_point> deadline;
    bool has_next_leg = false;
    /// For a helper: how long it may go without compiling, once it has begun.
    std::optional<Duration> idle_limit;
    /// Both are called on any thread. The first says that this session can do no more for the job.
    std::function<void()> on_nothing_left;
    std::function<void(const std::string&)> warn;
  };

  /// Call it before the job starts. Throws where it cannot serve, as on a system other than Linux.
  Desk(Store& store, Settings settings);
  ~Desk();

  /// To add to the job's.
  const Values& variables() const;
  /// Whether a compile waits for another job's, so that this job is idle and not stalled.
  bool waits_for_another() const;

  /// Once the job has ended. Waits until what it made is stored, for at most `longest`.
  CompileCounts finish(const std::stop_token& stop, Duration longest);
  /// After `finish`: the oldest compile or link that the deadline ended; empty if there was none.
  std::string unfinished() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft::cache
