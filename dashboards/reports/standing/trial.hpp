#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/states.hpp"

namespace weft::reports {

/// One attempt of a job that passed or failed, as the job's history knows it.
struct Trial {
  int64_t run = 0;
  std::string commit;
  std::string built;  ///< the commit that was checked out, where that is known: a pull request's merge commit
  std::string edits;  ///< a digest of the local changes; empty without any
  std::string branch;
  int64_t pull_request = 0;
  std::string pool;
  std::string packages;  ///< a digest of its inventory, where history has no room for that

  bool passed = false;
  Cause cause = Cause::unknown;
  std::string evidence;
  std::vector<std::string> failed_tests;
  /// `inventory` of its details. Few are needed, so each is read when it is asked for.
  std::function<Json()> inventory = [] { return Json(); };
  std::string tests;  ///< from `pack_tests`; only a TestHistory needs it
};

/// Oldest first: by their runs, then by their numbers.
using Trials = std::vector<Trial>;

/// Whether the two are known to have had the same commit, local changes, pool and packages.
bool ran_alike(const Trial& earlier, const Trial& later);

/// The names in a member of an attempt's details, which anyone may have written.
std::vector<std::string> names_in(const Json& list);

}  // namespace weft::reports
