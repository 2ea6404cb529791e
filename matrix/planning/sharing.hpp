#pragma once

#include <map>
#include <string>
#include <vector>

#include "matrix/plan.hpp"
#include "matrix/planning/forecast.hpp"

namespace weft::matrix {

/// By task, how long its first steps took, as far as they only prepare.
using PreparingSteps = std::map<std::string, std::vector<double>>;

/// A change to a spec, and what planning it again gave.
struct Sharing {
  std::vector<std::string> tasks;
  std::string share;               ///< to give each of them
  std::vector<std::string> steps;  ///< to move to the end of their `setup`
  std::vector<std::string> jobs;   ///< those that would be in a session with others
  std::vector<std::string> pools;
  int64_t sessions = 0;  ///< that these jobs take now
  Forecast before;
  Forecast after;

  int64_t sessions_saved() const { return before.sessions - after.sessions; }
  double seconds_saved() const { return 60 * (before.runner_minutes - after.runner_minutes); }
};

/// The changes that would save sessions, each planned by itself. No two are about the same task. Throws InputError as
/// `make_plan` does.
std::vector<Sharing> plan_sharing(Submission submission, const PlanContext& context, const PreparingSteps& steps);

}  // namespace weft::matrix
