#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft::daemon {

/// What the daemon knows of a job's run. None of it is an agent's word.
struct CacheUser {
  std::string repository;
  std::string spec;  ///< stands for the repository where there is none
  int64_t run = 0;
  int64_t pull_request = 0;
  /// Its author has write access. Approval to run does not give this.
  bool trusted = false;
  std::string author;
  bool cold = false;
};

/// Which entries a job may read and write. A store cannot check that a value fits its key, so whoever may write to a
/// shelf decides what is built from it.
struct CacheScope {
  std::string owner;
  /// It writes to the first, and reads them in order.
  std::vector<std::string> shelves;
  int64_t run = 0;
  /// Only what `run` wrote is read.
  bool cold = false;
};

CacheScope scope_of(const CacheUser& user);

}  // namespace weft::daemon
