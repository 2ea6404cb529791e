#pragma once

#include <semaphore>

#include "daemon/config/config.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/runs/trust.hpp"

namespace weft::daemon {

struct RunRequest {
  matrix::Submission submission;
  Source source;
  std::string idempotency_key;       ///< empty: every request makes a run
  std::string digest;                ///< of the request as it was sent, to tell a repeat from a reused key
  std::optional<Revision> revision;  ///< of the checkout that the spec was sent from
};

/// Plans with the daemon's pools and history.
class Submitter {
 public:
  Submitter(const Config& config, Store& store, Engine& engine, CodeHost host)
      : config_(config), store_(store), engine_(engine), host_(std::move(host)) {}

  /// Whatever is wrong with the request throws before anything is stored. It may wait for a provider.
  Engine::Submitted submit(const Caller& caller, RunRequest request);

  struct Preview {
    matrix::Plan plan;
    matrix::PlanContext context;
  };
  /// Stores nothing.
  Preview preview(const Caller& caller, const RunRequest& request);

 private:
  matrix::PlanContext plan_context(const std::string& repository);
  std::optional<RunId> repeated_run(const RunFacts& facts);
  void check_pools(const Caller& caller, const Source& source, matrix::Plan& plan) const;

  const Config& config_;
  Store& store_;
  Engine& engine_;
  CodeHost host_;
  /// Many submissions may wait for a provider, but a plan can take over 100 MiB.
  std::counting_semaphore<> planners_{4};
};

}  // namespace weft::daemon
