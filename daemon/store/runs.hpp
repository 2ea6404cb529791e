#pragma once

#include <array>
#include <vector>

#include "common/revision.hpp"
#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

namespace weft::daemon {

struct RunRecord {
  RunId id = 0;
  std::string origin;  ///< weft; or exec, github or azure for a run that was only recorded
  std::string name;
  State state = State::queued;
  std::string reason;
  std::string repository;
  std::string commit;
  std::string branch;
  std::optional<Revision> revision;  ///< of a folder run
  std::string title;
  std::string author;
  int64_t pull_request = 0;
  bool trusted = true;
  std::string approved_by;
  Values params;
  Source source;
  bool partial = false;
  std::vector<std::string> warnings;
  std::array<int64_t, 7> counts{};  ///< jobs by state
  Time created_at{};
  std::optional<Time> ended_at;

  bool was_scheduled() const { return origin == "weft"; }
  int64_t count(State wanted) const { return counts[static_cast<size_t>(wanted)]; }
  int64_t job_count() const;
};

/// Throws Refusal where there is none.
RunRecord require_run(Database& database, RunId id);

/// What its submitter said had happened; {} where it said nothing.
Json event_of_run(Database& database, RunId id);

/// What is empty or absent matches every run.
struct RunFilter {
  std::optional<State> state;
  std::string name;
  std::string repository;
  std::string author;
  std::optional<int64_t> pull_request;
  std::string commit;  ///< its first digits
  std::string origin;
  std::string branch;
  Time since{};
  bool by_part = false;  ///< name, repository and author match any part, in any case; and name, the title too
};

/// Newest first, from the one that follows `after`.
std::vector<RunRecord> list_runs(Database& database, const RunFilter& filter, std::optional<RunId> after, int64_t most);

/// Narrows a report to some runs. Empty means any.
struct RunScope {
  std::string repository;
  std::string name;
};

/// 0 where no run in the scope has ended.
RunId newest_ended_run(Database& database, const RunScope& scope);

struct KeyedRun {
  RunId id = 0;
  std::string digest;  ///< of the request that made it, or the provider's revision
};

std::optional<KeyedRun> find_keyed_run(Database& database, const std::string& unique_key);

/// The scheduled runs of a pull request, oldest first. A repository's name counts in any letter case.
std::vector<RunRecord> runs_of_pull_request(Database& database, const std::string& repository, int64_t number);

struct PullRequest {
  std::string repository;
  int64_t number = 0;
};

std::vector<PullRequest> pull_requests_with_held_runs(Database& database);

}  // namespace weft::daemon
