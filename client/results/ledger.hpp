#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/results/reader.hpp"
#include "matrix/plan.hpp"

namespace weft::client::results {

/// How one job stands.
struct Entry : JobResults {
  std::string name;
  const matrix::PlannedJob* planned = nullptr;
  State state = State::failed;
  std::string reason;  ///< why it is skipped
  bool allowed_failure = false;

  bool satisfies() const { return state == State::passed || allowed_failure; }
  /// Its newest attempt, where that counts.
  const Attempt* counted() const { return problem.empty() && state != State::skipped ? &attempts.back() : nullptr; }
};

/// For a job that no plan names.
Entry entry_of(std::string name, JobResults results);

bool is_allowed_to_fail(const matrix::PlannedJob& job, const protocol::Report& report);

/// A plan's jobs, set against a folder. Both `weft run --here` and the gate go by it. Ask in the order of
/// `needs_first`.
class Ledger {
 public:
  struct Needs {
    std::string obstacle;  ///< why the job cannot run; empty where it can
    std::string digest;    ///< of the artifacts that it gets; empty where there are none
  };

  Ledger(Reader& reader, const matrix::Plan& plan, Origin run) : reader_(reader), plan_(plan), run_(std::move(run)) {}

  /// By the job's own results alone: a row may have been given those of its needs, and not of theirs.
  const Entry& entry(uint32_t job);
  /// With its needs: it is skipped where one is not satisfied, and fails where their artifacts have changed since.
  const Entry& judge(uint32_t job);
  Needs needs_of(uint32_t job);
  /// The job has a new result.
  void forget(uint32_t job) { entries_.erase(job); }

 private:
  const Needs& need_set(uint32_t set);

  Reader& reader_;
  const matrix::Plan& plan_;
  const Origin run_;
  std::map<uint32_t, Entry> entries_;
  std::map<uint32_t, Needs> sets_;
};

}  // namespace weft::client::results
