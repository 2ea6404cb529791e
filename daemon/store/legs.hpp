#pragma once

#include <map>
#include <vector>

#include "common/compile_counts.hpp"
#include "daemon/scheduler/records.hpp"
#include "daemon/store/database.hpp"

/// The sessions that work on one attempt: its legs one after another, and their helpers.
namespace weft::daemon {

struct LegRecord {
  int number = 1;
  bool helper = false;
  double seconds = 0;
  double cpu_seconds = 0;
  int64_t peak_memory_bytes = 0;
  int64_t log_end = 0;
  CompileCounts compiles;
};

/// Its beginning or its end.
void save_leg(Database& database, JobId job, const Effects::Leg& leg);

/// How many results the compile store has taken, by job and session.
using StoredCompiles = std::map<std::pair<JobId, SessionId>, int64_t>;
void count_stored_compiles(Database& database, const StoredCompiles& counts);

/// In order.
std::vector<LegRecord> ended_legs(Database& database, AttemptKey key);

/// Makes the last leg's report that of the whole attempt. Returns its compiles as one session alone would have counted
/// them, to which what it fetched of its own work is no hit.
CompileCounts sum_up_legs(Database& database, protocol::Report& report);

}  // namespace weft::daemon
