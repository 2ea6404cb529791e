#pragma once

#include "common/protocol.hpp"
#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

namespace weft::daemon {

/// How the code that an attempt ran stands to its run's. The numbers are stored.
enum class Code {
  same = 0,     ///< or not known to differ
  merged = 1,   ///< another commit in a pull request's run, which is taken for the provider's merge commit
  edited = 2,   ///< a first attempt found other local changes, which an earlier job may have made
  foreign = 3,  ///< another commit, or a rerun with other local changes: it fails the gate
};

/// Such an attempt enters no history.
inline bool is_other_code(Code code) { return code >= Code::edited; }

/// Compares the revision that the report names with the run's, and adds a warning to the report where they differ.
Code judge_code(Database& database, RunId run, protocol::Report& report);

/// The first job whose newest attempt is furthest from the run's code, and how many are as far.
struct CodeOfRun {
  Code code = Code::same;
  std::string job;
  int64_t jobs = 0;
};

CodeOfRun code_of_run(Database& database, RunId run);

}  // namespace weft::daemon
