#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

namespace weft::daemon {

/// Something about the run or one of its jobs.
inline std::string run_topic(int64_t id) { return "run/" + std::to_string(id); }
/// The run's own state.
inline std::string run_state_topic(int64_t id) { return "run-state/" + std::to_string(id); }
/// The job's state, or an attempt began or ended.
inline std::string job_topic(int64_t id) { return "job/" + std::to_string(id); }
/// One of the job's logs has grown, or its attempt has ended.
inline std::string log_topic(int64_t job) { return "log/" + std::to_string(job); }
/// The session is to cancel its job, or is over.
inline std::string session_topic(int64_t id) { return "session/" + std::to_string(id); }

/// Wakes those who wait for a topic. Take `mark`, look at the state, then `watch`: no change in between is missed.
class Changes {
 public:
  using Wake = std::function<void()>;

  uint64_t mark();
  /// `wake` runs once, on the thread that notifies, so it must only pass the work on. It may run without a change.
  uint64_t watch(const std::string& topic, uint64_t mark, Wake wake);
  void unwatch(const std::string& topic, uint64_t ticket);
  void notify(const std::string& topic);
  /// Drops every watcher unwoken.
  void clear();

 private:
  uint64_t& last_change(const std::string& topic);

  std::mutex mutex_;
  uint64_t clock_ = 0;
  std::array<uint64_t, 4096> last_changes_{};  // by hash, so that topics nobody watches take no memory
  std::unordered_map<std::string, std::map<uint64_t, Wake>> watchers_;
};

}  // namespace weft::daemon
