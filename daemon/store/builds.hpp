#pragma once

#include "daemon/store/runs.hpp"
#include "daemon/store/store.hpp"
#include "dashboards/reports/build_costs.hpp"

/// What each attempt compiled, linked and tested.
namespace weft::daemon {

/// A part of what an agent measured.
struct CostUpload {
  Time began_at{};  ///< of the attempt's steps, by the runner's clock
  std::vector<Edge> edges;
  std::vector<reports::TestTime> tests;
  reports::BuildPlan plan;
  bool last = false;
};

/// A repeat changes nothing. Throws InputError past 200,000 edges and tests for the attempt.
void store_costs(Store& store, AttemptKey key, const CostUpload& upload);

/// The build's start, plan and tests stay those of the job's own session.
void store_helper_edges(Store& store, AttemptKey key, Time began_at, const std::vector<Edge>& edges);

/// With the attempt's artifacts.
reports::BuildCosts load_costs(Database& database, AttemptKey key);

struct PreviousBuild {
  double seconds = 0;
  Time began_at{};
  std::vector<Edge> edges;
};

/// The newest clean attempt in the job's history that recorded costs.
std::optional<PreviousBuild> previous_build(Database& database, JobId job);

/// An attempt that has times by architecture.
struct Profile {
  AttemptKey key;
  RunId run = 0;
  std::string name;
  RunScope scope;
  State state = State::running;
  Time started_at{};
  std::optional<double> seconds;
};

/// Those of trusted runs, newest first.
std::vector<Profile> list_profiles(Database& database, const RunScope& scope, int64_t most);
std::optional<Profile> newest_profile_of(Database& database, JobId job);

}  // namespace weft::daemon
