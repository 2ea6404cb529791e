#pragma once

#include "matrix/plan.hpp"

/// Whether a pool can run a job. The planner, the scheduler's retries and a rerun on another pool all ask here.
namespace weft::matrix {

struct Objection {
  /// The key of the task that the pool cannot serve.
  enum class Key { secrets, artifacts, keep, container, stall, rescue, kill_after, cache, needs, gpus, cpus, memory };

  Key key;
  std::string reason;
  std::string way_out;

  /// A runner that is too small may still do; one that lacks a secret or an agent cannot.
  bool can_be_forced() const { return key >= Key::gpus; }
};

/// The gravest objection, if there is one. `gets_files` says that some job which it needs keeps artifacts.
std::optional<Objection> objection_to(const PoolConfig& pool, const PlannedJob& job, bool gets_files);

}  // namespace weft::matrix
