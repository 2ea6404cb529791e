#pragma once

#include <vector>

#include "daemon/base/ids.hpp"
#include "daemon/store/history.hpp"
#include "dashboards/reports/changes.hpp"

/// A job's history, one series at a time. Only a series' newest attempts are read, so the time that these take does not
/// grow with the history.
namespace weft::daemon {

struct Series : SeriesKey {
  int64_t id = 0;
};

/// An empty text and a job of 0 match every series.
struct TrendFilter {
  std::string repository;
  std::string spec;
  std::string pool;
  std::string text;      ///< a part of the task or of a matrix value, in any case
  JobId job = 0;         ///< the series that this job's attempts belong to
  bool by_part = false;  ///< repository, spec and pool match any part too
};

/// The longest jobs come first, and those that have not run for 30 days last.
std::vector<Series> list_series(Database& database, const TrendFilter& filter, int64_t skipped, int64_t most);
/// Throws Refusal where there is none.
Series require_series(Database& database, int64_t id);

struct TrendPoint {
  AttemptKey key;
  RunId run = 0;
  std::string name;
  std::string commit;
  std::string branch;
  int64_t pull_request = 0;
  Time commit_seen_at;  ///< when its commit was first built; without one, when its run began
  Time started_at;
  State state = State::passed;
  std::optional<Cause> cause;
  bool clean = false;
  double seconds = 0;
  double leased_seconds = 0;  ///< with its setup, for each of its legs
  double paid_seconds = 0;    ///< for all its legs and helpers
  double queue_seconds = 0;
  std::optional<double> bytes;
};

/// Oldest first.
std::vector<TrendPoint> newest_points(Database& database, int64_t series, int64_t most);

/// What changes are looked for in.
std::vector<reports::Timing> newest_timings(Database& database, int64_t series);

}  // namespace weft::daemon
