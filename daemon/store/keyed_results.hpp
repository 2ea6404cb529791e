#pragma once

#include "common/reuse.hpp"
#include "daemon/scheduler/records.hpp"
#include "daemon/store/database.hpp"

/// The results that `reuse` may take.
namespace weft::daemon {

struct KeyedResult {
  AttemptKey attempt;
  RunId run = 0;
  bool passed = false;
  double seconds = 0;
  KeyParts parts;
  Json check;  ///< what its task's `check` found
};

/// The newest, and only a few dozen. They may be of any repository, and of runs that are not trusted.
std::vector<KeyedResult> results_with_key(Database& database, const std::string& key);
std::vector<KeyedResult> results_of_jobs_named(Database& database, const std::string& name);

/// Adds what these jobs have kept.
void add_inputs(Database& database, const std::vector<Need>& needs, KeyParts& parts);

void save_keyed_result(Database& database, AttemptKey attempt, const std::string& name, const KeyParts& parts);
/// For a begun attempt.
void save_reuse(Database& database, AttemptKey attempt, const Reused& reused);

}  // namespace weft::daemon
