#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "common/json.hpp"
#include "dashboards/reports/observation.hpp"
#include "matrix/plan.hpp"

/// A history folder: the timings and verdicts of earlier runs, in a megabyte. docs/no-server.md has the format.
/// One that does not exist, or an empty path, holds nothing. A damaged file is left out, with a notice.
namespace weft::client::results {

/// The runs, newest first, as `read_run` gave them but with fewer members, and with rounded figures:
///   {id, name, state, repository, commit, branch, params, history_params, url, created_at, seconds, jobs}
/// A job has name, task, matrix, pool and state, and what history_run.cpp lists of its last attempt, unless that is
/// null, false or empty. `earlier` has its other attempts, oldest first, in the same form. Ids count up in the folder.
std::vector<Json> read_history(const fs::path& folder);

/// What is kept only of a job's newest pass, for the spec with this name: [{name, run, commit, fingerprint,
/// inventory}].
Json read_last_passes(const fs::path& folder, const std::string& spec_name);
std::string fingerprint_in(const Json& last_passes, const std::string& job_name);

/// Adds a run of `read_run`, or replaces it where it was added before, and thins the folder to its limit. A pull
/// request is not added, nor a job with a `problem`. Returns a line that says what was done.
std::string add_to_history(const fs::path& folder, const Json& run);

/// For a PlanContext.
std::function<std::vector<matrix::PastJob>(const std::string& spec_name)> planner_history(const fs::path& folder);

std::vector<matrix::PastJob> past_jobs(const std::vector<Json>& runs, const std::string& spec_name);

/// The median of a job's newest passes that built from nothing; 0 without any.
Duration usual_time(const std::vector<Json>& runs, const std::string& spec_name, const std::string& job_name);

/// What comparisons and advice take of those runs, newest first. `param` is kept even if history is not kept by it.
std::vector<reports::Observation> observe(const std::vector<Json>& runs, const std::string& param = "");
std::vector<reports::Observation> observe_one(const Json& run, const std::string& param = "");

}  // namespace weft::client::results
