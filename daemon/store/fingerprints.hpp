#pragma once

#include <string>

#include "daemon/base/ids.hpp"
#include "daemon/store/database.hpp"

/// What an agent keeps of a passing log. Only it can read one.
namespace weft::daemon {

/// Replaces the series' older one. One that is empty, or larger than an agent makes them, is left out.
void save_fingerprint(Database& database, int64_t series, Time passed_at, const std::string& fingerprint);

/// Of the last pass of the same task and values, with the run's parameters if it has had one. Empty without any.
std::string passed_fingerprint(Database& database, JobId job);

}  // namespace weft::daemon
