#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/command.hpp"
#include "client/submission.hpp"
#include "common/files.hpp"
#include "common/json.hpp"

/// A results folder, read as a run. docs/no-server.md has the format.
namespace weft::client::results {

/// What a folder should hold. With neither `spec` nor `count` it is taken as it is, and cannot pass the gate.
struct Expected {
  std::optional<LocalSubmission> spec;
  std::optional<int64_t> count;  ///< of jobs, for results of `weft exec`
  std::string commit;            ///< empty: the checkout's, else the provider's
};

/// --results, --expect, --commit, --param and --event.
std::vector<Option> results_options();

/// From those options and the spec that was named, if one was. With no spec and no --expect it takes the weft.yml of
/// the working directory, where there is one. Throws InputError.
Expected expected_from(const Arguments& arguments, const std::optional<std::string>& spec);

/// The run as GET /runs/ID gives it, with all its `jobs`, and each job with `attempts` as GET /jobs/ID gives them.
/// Jobs are numbered from 1. The run's `id` is the provider's number for it, or null, and `url` the provider's page.
/// Beyond that:
///   run.gate            as GET /runs/ID/gate: {passed, state, detail, jobs: [{id, name, state, cause}]}
///   run.history_params  the parameters that history is kept by
///   run.base_branch     a pull request's
///   job.log             the file of its log, or null
///   job.problem         null, or why its result does not count: missing, cut, unfinished, damaged, commit, spec,
///                       params or inputs. Such a job is `failed`, and its `evidence` says more
///   attempt.folder      where its files are; see `read_log` and `read_tests`
///   attempt.artifacts   [{path, size, sha256, executable}]
///   attempt.costs       a reports::CostSummary, or null
///   attempt.warm        whether it fetched so much that its time says little of a build from nothing
/// Whatever a folder holds, the members have the API's types. Their texts are others', and may hold anything.
/// A folder that does not exist is empty. Throws InputError for one that is past the limits.
Json read_run(const fs::path& folder, const Expected& expected);

/// At most `size` bytes of an attempt's log, from `offset`. Empty where it has none.
std::string read_log(const Json& attempt, int64_t offset, size_t size);

/// An attempt's test results: [{name, seconds, state}].
Json read_tests(const Json& attempt);
/// Its compiles and links, as `edge_to_json` gives them.
Json read_edges(const Json& attempt);

}  // namespace weft::client::results
