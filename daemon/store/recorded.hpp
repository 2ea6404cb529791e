#pragma once

#include "common/protocol.hpp"
#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

namespace weft::daemon {

struct RecordedAttempt {
  Time queued_at{};
  Time started_at{};
  Time ended_at{};
  protocol::Report report;  ///< its `job` and `attempt` are filled in
  int number = 0;           ///< where its source counts them, which then tells a repeat; otherwise its start does
  bool warm = false;        ///< it fetched its compiles
  Json costs;               ///< a CostSummary, or null
};

struct RecordedJob {
  std::string name;  ///< unique in its run
  std::string task;
  Values matrix;
  std::string pool;
  std::vector<RecordedAttempt> attempts;  ///< none: it was skipped
  bool allowed_failure = false;
};

/// A finished run that weft did not schedule: one `weft exec`, a provider's past run, or a folder's.
struct RecordedRun {
  std::string origin;  ///< exec, github, azure or results
  std::optional<std::string> unique_key;
  std::string name;
  std::string repository;
  std::string commit;
  std::string title;
  std::string author;
  int64_t pull_request = 0;
  bool trusted = true;
  State state = State::passed;
  Time created_at{};
  Time ended_at{};
  std::vector<RecordedJob> jobs;
  std::string revision;  ///< tells a run that the provider has repeated from the one that is stored
  std::string branch;
  Values params;
  Values history_params;
  std::string edits;  ///< a digest of the local changes that it ran with
  std::vector<std::string> warnings;
};

/// Returns the run's id. Where `unique_key` is already there, that run's: only another `revision` adds to it.
int64_t record_run(Database& database, const RecordedRun& run);

struct ResultWithoutLog {
  AttemptKey key;
  std::string name;    ///< the job's
  std::string result;  ///< the attempt's in its results folder
};

std::vector<ResultWithoutLog> results_without_log(Database& database, RunId run);

}  // namespace weft::daemon
