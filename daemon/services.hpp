#pragma once

#include <string>

#include "daemon/artifacts/artifact_store.hpp"
#include "daemon/cache/compile_store.hpp"
#include "daemon/github/approvals.hpp"
#include "daemon/http/message.hpp"
#include "daemon/import/orders.hpp"
#include "daemon/logs/log_store.hpp"
#include "daemon/operation/health.hpp"
#include "daemon/operation/metrics.hpp"
#include "daemon/runs/agents.hpp"
#include "daemon/runs/cache_access.hpp"
#include "daemon/runs/control.hpp"
#include "daemon/runs/executions.hpp"
#include "daemon/runs/inputs.hpp"
#include "daemon/runs/submit.hpp"

namespace weft::daemon {

/// The daemon's parts, put together. Only the routes and start-up see this; each part is given what it uses, and is
/// safe for any thread.
struct Services {
  /// `own_url` is the address that is listened on. Throws InputError where the data folder or a pool cannot be used.
  Services(Config settings, fs::path folder, const std::string& own_url, Post poster);

  const Config config;
  const fs::path data;
  /// Where others reach the daemon, without a final slash.
  const std::string url;
  const Post post;
  const CodeHost code_host;
  Store store;
  Changes changes;
  Authenticator authenticator;
  LogStore logs;
  ArtifactStore artifacts;
  CompileStore cache;
  CacheAccess cache_access;
  Engine engine;
  Pools pools;
  Agents agents;
  Inputs inputs;
  Submitter submitter;
  RunControl control;
  Executions executions;
  Approvals approvals;
  ImportOrders imports;
  Metrics metrics;
  Health health;
};

}  // namespace weft::daemon
