#pragma once

#include <optional>
#include <string>

#include "runners/supervisor/process/process.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace weft::supervisor {

/// How long to wait for the processes that hold a job's output once its script has ended. A filter's backlog is worth
/// waiting for, and often holds the error; a server that was left behind would never end.
class Linger {
 public:
  static constexpr Duration kLookInterval{200};

  /// No wait passes `latest`, but for the first two seconds.
  Linger(Clock::time_point began, Clock::time_point latest) : began_(began), latest_(latest), active_at_(began) {}

  /// Whether to wait on. `tree` is from Tree::inspect, and `wrote` says that output has come since the last look.
  bool goes_on(const Snapshot& tree, bool wrote, Clock::time_point now);
  /// The warning, if ending the tree after the last look loses output.
  const std::optional<std::string>& loss() const { return loss_; }

 private:
  Clock::time_point began_;
  Clock::time_point latest_;
  Clock::time_point active_at_;
  std::optional<Clock::time_point> wrote_at_;
  std::optional<std::string> loss_;
};

}  // namespace weft::supervisor
