#pragma once

#include <vector>

#include "common/compile_counts.hpp"
#include "common/protocol.hpp"
#include "daemon/scheduler/records.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/revisions.hpp"

namespace weft::daemon {

/// How far an attempt has come, and how it ended.
struct AttemptOutcome {
  int number = 0;
  State state = State::running;
  std::string pool;
  std::optional<SessionId> session;
  std::optional<int64_t> exit_code;
  std::optional<Cause> cause;
  bool retry = false;
  std::string evidence;
  std::string advice;
  bool rescued = false;
  Time queued_at{};
  Time started_at{};
  std::optional<Time> ended_at;
  std::optional<double> seconds;
  std::optional<double> setup_seconds;
  std::optional<double> cpu_seconds;
  std::optional<int64_t> peak_memory_bytes;
  int legs = 1;
  int helpers = 0;
  Json warnings;  ///< as its agent wrote them
  Code code = Code::same;
  std::optional<CompileCounts> compiles;
  Json standing;  ///< of a failure, as reports::judge_standing gave it
  std::optional<JobId> reused_from;
  Json breaches;  ///< the first of its `check`, as its agent wrote them
};

/// For a query in which `a` is the table of attempts.
extern const std::string_view kOutcomeColumns;
AttemptOutcome read_outcome(const Rows& row);

struct AttemptRecord : AttemptOutcome {
  std::optional<RunnerFacts> runner;
  bool expired = false;
  std::optional<int64_t> expired_bytes;
  Json details;  ///< protocol::Report::details, which weft only passes on
};

std::vector<AttemptRecord> list_attempts(Database& database, JobId job);

/// What is known of an attempt's log and artifacts.
struct AttemptFiles {
  bool ended = false;  ///< one that has not begun has not, unless its job ended without it
  bool exact = true;   ///< its agent dropped no byte
  /// Retention marks before it removes, so what was read before this is found false was whole.
  bool expired = false;
  bool lost_artifacts = false;  ///< it had some when it expired
  std::string stamp;
  std::optional<int64_t> log_bytes;  ///< once the log is closed
};

AttemptFiles files_of_attempt(Database& database, AttemptKey key);

/// What tells its log from that of an attempt with the same ids in another database. Nothing before it has begun.
std::optional<std::string> stamp_of_attempt(Database& database, AttemptKey key);

int count_attempts_failed_for(Database& database, JobId job, Cause cause);

/// 0 where none has ended.
int newest_ended_attempt(Database& database, JobId job);

struct BegunAttempt {
  AttemptKey key;
  SessionId session = 0;
  std::string pool;
  Time queued_at{};
  Time started_at{};
};

void insert_attempt(Database& database, const BegunAttempt& attempt);
/// Stores how a begun attempt ended. Without a series it enters no history.
void save_report(Database& database, const protocol::Report& report, std::optional<int64_t> series, Time ended_at,
                 Code code = Code::same);
/// For a log that comes after its report.
void close_late_log(Database& database, AttemptKey key, int64_t bytes);

using Samples = std::map<AttemptKey, std::vector<protocol::Sample>>;

void insert_samples(Database& database, const Samples& samples);
std::vector<protocol::Sample> list_samples(Database& database, AttemptKey key);

}  // namespace weft::daemon
