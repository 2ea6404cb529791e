#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "runners/cache/admission.hpp"
#include "runners/cache/platform.hpp"

namespace weft::cache {

/// A job's compiles and links as processes: it watches them, and makes them wait for Admission. Any thread may call.
class Floor {
 public:
  using Id = Admission::Id;
  using Clock = std::chrono::steady_clock;

  struct Usage {
    int64_t peak_memory = 0;  ///< summed over its process tree
    bool ended_for_memory = false;
  };

  Floor(int cores, int64_t memory, std::function<void(const std::string&)> warn);
  Floor(const Floor&) = delete;
  ~Floor() { close(); }

  /// Nothing for a launcher below another's command, which must not wait for the core that its parent holds.
  std::optional<Id> arrive(int64_t launcher);
  /// Returns once it may run, or has finished or departed.
  void take_core(Id id, int64_t memory, double seconds);
  void give_back_core(Id id);
  /// Gives back the core, and starts its measurements anew.
  Usage finish(Id id);
  void depart(Id id);

  /// Sleeps; false where it has departed.
  bool pause(Id id, Duration duration);
  /// Whether its processes have used the processor since then.
  bool has_worked(Id id, Clock::time_point since);
  /// Whether no command has a core, or waits for one.
  bool is_idle();
  /// Whether a compiler was seen that did not come through weft.
  bool was_bypassed();

  /// All depart.
  void close();

 private:
  struct Command {
    int64_t launcher = 0;
    Usage usage;
    double cpu_seconds = 0;
    Clock::time_point worked_at = Clock::now();
  };
  using Processes = std::vector<supervisor::Process>;

  void watch();
  void measure(const Processes& processes);
  void end_for_memory(Id id, const Processes& processes);
  void look_for_bypass(const Processes& processes);

  std::function<void(const std::string&)> warn_;
  JobProcesses processes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable closing_;
  Admission admission_;
  std::map<Id, Command> commands_;
  Id last_id_ = 0;
  bool bypassed_ = false;
  bool closed_ = false;
  std::thread watcher_;
};

}  // namespace weft::cache
