#pragma once

#include "daemon/store/database.hpp"
#include "matrix/plan.hpp"

namespace weft::daemon {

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
