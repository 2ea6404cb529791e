#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/states.hpp"
#include "common/work.hpp"
#include "dashboards/reports/build_costs.hpp"

namespace weft::reports {

struct StepTime {
  std::string name;
  double seconds = 0;
};

/// One ended attempt, as the reports see it.
struct Observation {
  int64_t run = 0;
  int64_t job = 0;
  int attempt = 1;
  int64_t session = 0;  ///< 0 where weft did not schedule it
  std::string spec;     ///< with its repository
  std::string name;
  std::string task;
  std::string pool;
  std::string commit;
  std::string branch;
  int64_t pull_request = 0;
  Values matrix;
  Values params;  ///< those that history is kept by

  State state = State::passed;
  std::optional<Cause> cause;
  bool rescued = false;
  double seconds = 0;
  double setup_seconds = 0;
  double queue_seconds = 0;  ///< from ready to started, without `boot_seconds`
  double boot_seconds = 0;   ///< from the runner's start until the agent joined; on a session's first attempt only
  std::vector<StepTime> steps;
  std::optional<double> cpu_seconds;
  std::optional<int64_t> peak_memory_bytes;
  std::optional<int64_t> artifact_bytes;
  std::optional<CostSummary> costs;

  Resources runner;
  std::optional<double> cap_seconds;

  bool is_clean() const { return state == State::passed && !rescued; }
};

}  // namespace weft::reports
