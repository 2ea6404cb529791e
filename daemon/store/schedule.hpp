#pragma once

#include "common/revision.hpp"
#include "daemon/scheduler/scheduler.hpp"
#include "daemon/store/database.hpp"

/// The scheduler's records, to and from their tables.
namespace weft::daemon {

/// What is kept of a run beside what the scheduler needs.
struct RunFacts {
  std::string title;
  std::string author;
  int64_t pull_request = 0;
  bool partial = false;
  std::vector<std::string> warnings;
  std::optional<std::string> unique_key;
  std::string digest;
  matrix::Submission submission;
  std::string branch;
  std::string base_branch;
  std::optional<Revision> revision;  ///< of a folder run
};

/// Gives the run and its jobs their ids.
void insert_run(Database& database, Run& run, const RunFacts& facts, Time now);

/// Of a run that weft scheduled.
matrix::Submission submission_of_run(Database& database, RunId id);

/// Nothing for a run that was only recorded.
std::optional<Run> load_run(Database& database, RunId id);
/// Gives the scheduler the runs that have not ended, or still hold a session.
void load_active_runs(Database& database, Scheduler& scheduler);

void save_effects(Database& database, const Scheduler& scheduler, const Effects& effects);

}  // namespace weft::daemon
