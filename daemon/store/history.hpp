#pragma once

#include "daemon/store/database.hpp"
#include "matrix/plan.hpp"

namespace weft::daemon {

/// Builds that fetched their compiles have a series of their own, with this among its parameters. No plan reads it,
/// since a job must fit its cap also when the store has nothing to give.
constexpr const char* kWarmSeriesParam = "compile store";

/// What history is kept by.
struct SeriesKey {
  std::string repository;
  std::string spec;
  std::string task;
  Values matrix;
  std::string pool;
  Values params;
  bool imported = false;
};

/// Makes the series if it is new.
int64_t series_id(Database& database, const SeriesKey& key);

/// The newest clean attempts of each series of a spec, and of what was imported for its repository.
std::vector<matrix::PastJob> load_history(Database& database, const std::string& repository, const std::string& spec);

}  // namespace weft::daemon
