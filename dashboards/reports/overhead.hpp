#pragma once

#include <string>
#include <vector>

#include "dashboards/reports/changes.hpp"
#include "dashboards/reports/observation.hpp"

namespace weft::reports {

/// Less than this in each session is not worth a word.
constexpr double kShortestSetupListed = 0.25;

/// The steps before a job's own work, as far as their names tell. A last step is the work, whatever its name.
std::vector<StepTime> preparing_steps(const Observation& one);

/// Each job's last attempt.
std::vector<Observation> last_attempts(const std::vector<Observation>& run);

/// Something that sessions repeat, and what fewer sessions would save of it.
struct RepeatedSetup {
  std::string pool;
  std::string what;
  std::vector<std::string> jobs;
  size_t sessions = 0;
  size_t shared_sessions = 0;
  double seconds_each = 0;
  double saved_seconds = 0;
  std::string advice;
  /// Where the planner worked it out: give these tasks that `share`.
  std::vector<std::string> tasks;
  std::string share;
};

struct ChangesOfJob {
  std::string name;
  std::string pool;
  JobChanges changes;
};

/// For a run that has no spec to plan again, such as an imported one.
std::vector<RepeatedSetup> estimate_repeated_setup(const std::vector<Observation>& run);

/// What one run repeats and how long its jobs queued, and the jobs that became slower and still are.
Json overhead_report(const std::vector<Observation>& run, std::vector<RepeatedSetup> setup,
                     const std::vector<ChangesOfJob>& jobs);

/// The same from attempts alone. The history comes newest first.
Json advise_overhead(const std::vector<Observation>& run, const std::vector<Observation>& history);

}  // namespace weft::reports
