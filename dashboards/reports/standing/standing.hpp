#pragma once

#include "dashboards/reports/standing/trial.hpp"

namespace weft::reports {

/// Whether an attempt shows how the base branch stands. With no `base_branch`, the usual names count.
bool is_on_base(const Trial& trial, const std::string& base_branch);

/// Whose fault a failure is, from the earlier attempts of its job: {standing, standing_reason, last_passed, changes}.
/// In doubt it is `new`, so that a regression is not waved through. docs/standing.md has the rules.
Json judge_standing(const Trial& failure, const std::string& base_branch, const Trials& past);

/// The same members where nothing is known.
Json no_standing();

/// For sorting: new failures, then those without history, the flaky and the broken.
int standing_rank(const Json& job);

/// "numpy 1.26.4 -> 2.0.0; zlib 1.3 (new); and 4 more", of a job's `changes`.
std::string changes_text(const Json& job, size_t most);

}  // namespace weft::reports
