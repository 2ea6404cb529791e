#pragma once

#include "daemon/access/caller.hpp"
#include "daemon/config/config.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/runs/inputs.hpp"
#include "daemon/runs/rerun.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {

/// What a caller can do to a run. Each checks that the caller may, and throws InputError or Refusal.
class RunControl {
 public:
  RunControl(const Config& config, Store& store, Engine& engine, Inputs& inputs)
      : config_(config), store_(store), engine_(engine), inputs_(inputs) {}

  void cancel(const Caller& caller, RunId id);
  /// A `commit` must be the run's own, or its first seven or more digits.
  void approve(const Caller& caller, RunId id, const std::string& commit);
  /// Returns the jobs that were queued.
  std::vector<JobId> rerun(const Caller& caller, RunId id, const RerunChoice& choice);

 private:
  RunRecord require_control(const Caller& caller, RunId id);

  const Config& config_;
  Store& store_;
  Engine& engine_;
  Inputs& inputs_;
};

}  // namespace weft::daemon
