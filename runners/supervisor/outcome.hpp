#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/protocol.hpp"
#include "common/states.hpp"

namespace weft::supervisor {

/// The exit code of a job that weft ended.
constexpr int kExitEndedByWeft = 124;

/// Why a job failed. Its texts are masked and displayable.
struct Diagnosis {
  Cause cause = Cause::unknown;
  /// Whether an unchanged rerun should pass.
  bool retry = false;
  std::string evidence;
  std::string advice;
  /// The text rule that decided; empty where a fact did.
  std::string rule;
  /// Where the evidence line starts in the masked output, if it is there.
  std::optional<int64_t> evidence_offset;
  /// The broader cause that also covers it, where that is not the usual one: see `covers`.
  std::optional<Cause> within;
};

struct StepResult {
  std::string name;
  double seconds = 0;
  int exit_code = 0;
};

struct Outcome {
  /// Passed, failed or cancelled.
  State state = State::passed;
  /// The last step's own, 128+N for signal N, or kExitEndedByWeft.
  int exit_code = 0;
  /// Set for every failure.
  std::optional<Diagnosis> diagnosis;
  bool rescued = false;
  /// Of a pass's log, where the settings ask for one.
  std::string fingerprint;
  /// What its log says that it was built with; see Inventory.
  Json inventory = Json::array();

  double seconds = 0;
  double cpu_seconds = 0;
  /// Of the whole tree.
  int64_t peak_memory_bytes = 0;
  std::vector<StepResult> steps;

  std::vector<std::string> warnings;
  /// Tests that had started and not finished when the job failed.
  std::vector<std::string> unfinished_tests;
  std::set<std::string> failed_tests;
  /// The tree when weft ended or rescued it, parents first:
  /// [{pid, parent, depth, name, command, state, waits_on, cpu_seconds, memory_bytes, pipes: [{id, fd, end}]}].
  Json processes = Json::array();
};

/// All but `job`, `attempt` and `setup_seconds`. Its details are steps, processes, unfinished_tests, warnings, rule and
/// evidence_offset, and `within`, `failed_tests`, `inventory` and `fingerprint` where it has them.
protocol::Report to_report(const Outcome& outcome);

/// The document of `weft exec --report`.
Json to_json(const Outcome& outcome);

/// For a person: the cause, evidence, advice, unfinished tests and process tree, in lines. Empty for a pass.
std::string explain(const Outcome& outcome);

}  // namespace weft::supervisor
