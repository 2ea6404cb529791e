#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/units.hpp"
#include "common/work.hpp"
#include "common/yaml.hpp"

namespace weft {

enum class PoolKind { local, github, namespace_cloud, azure, slurm, external };

/// As weftd.yml spells it.
std::string to_string(PoolKind kind);

/// How kinds of pool differ, for code that drives no provider.
struct PoolAbilities {
  /// weft can ask for a runner. Otherwise a workflow sends one for each row, and expects it to run just that row.
  bool starts_runners = false;
  /// A job can read the daemon's own files, and a runner is listed the moment that it starts.
  bool on_daemon_machine = false;
  /// A directory can be the source.
  bool sees_daemon_folders = false;
  /// A session is given what its own jobs need, which may be less than the pool's runner has.
  bool sizes_each_session = false;
};

/// One entry of `pools` in weftd.yml.
struct PoolConfig {
  std::string name;
  PoolKind kind = PoolKind::local;
  Place place;
  int sessions = 2;
  std::optional<Duration> cap;
  Duration grace = std::chrono::minutes(2);
  double margin = 0.1;  ///< the share of the cap that plans leave free
  Resources runner;
  double price_per_minute = 0;
  std::vector<std::string> secrets;
  bool agentless = false;
  /// A session that has no agent this long after it was asked for is given up.
  Duration start_timeout = std::chrono::minutes(30);
  /// An agent that is silent for this long is lost.
  Duration lease = std::chrono::minutes(3);
  /// How often the provider is asked about an open session.
  Duration poll = std::chrono::seconds(15);
  /// Open sessions of all pools with the same `capacity_group` together stay within `capacity`.
  std::string capacity_group;
  Resources capacity;
  /// The keys that only this kind of pool reads, already checked. Names of credentials, never their values.
  Json settings = Json::object();
  /// What looks wrong, but may only be newer than weft.
  std::vector<std::string> warnings;

  PoolAbilities abilities() const;
  /// How long before the cap the agent ends a job.
  Duration effective_grace() const { return cap ? std::min(grace, *cap / 10) : grace; }
};

}  // namespace weft
