#pragma once

#include "daemon/config/config.hpp"
#include "daemon/scheduler/records.hpp"

namespace weft::daemon {

/// A run's sessions on external pools, as a matrix for the workflow whose runners will carry them.
/// `format` is json, github or azure. GitHub takes 256 rows, so a longer matrix is asked for by `part`, from 1.
Json shares_view(const Config& config, const Run& run, const std::string& format, int64_t part);

}  // namespace weft::daemon
