#pragma once

#include "dashboards/reports/standing/trial.hpp"

namespace weft::reports {

/// A job that passed or failed in a run.
struct JobVerdict {
  std::string name;
  Trial trial;
};

/// What newly fails and passes from one run to another: {newly_failing, newly_passing, still_failing, changes}. The
/// first three list {name, cause, evidence, tests}. A job that fails in a further way is newly failing, and `tests` are
/// those that changed. `changes` are those of the newly failing jobs together.
Json compare_verdicts(const std::vector<JobVerdict>& before, const std::vector<JobVerdict>& after);

}  // namespace weft::reports
