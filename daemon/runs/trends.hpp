#pragma once

#include <map>

#include "common/pool_config.hpp"
#include "daemon/store/trends.hpp"

namespace weft::daemon {

/// What some attempts of a series say.
struct Trend {
  struct Spread {
    double low = 0;
    double median = 0;
    double high = 0;
  };

  std::vector<double> clean_seconds;
  /// These four are of the main line's present level.
  std::optional<Spread> seconds;
  std::optional<double> bytes;
  std::optional<double> price;
  std::optional<double> headroom;  ///< the share of the cap that is left

  std::optional<double> retry_rate;
  std::optional<double> failure_rate;
  std::map<std::string, int> causes;
  std::optional<double> queue_seconds;
};

/// `pool` is null where it is no longer configured.
Trend sum_up(const std::vector<TrendPoint>& points, const reports::JobChanges& changes, const PoolConfig* pool);
std::optional<double> price_of(double seconds, const PoolConfig* pool);

}  // namespace weft::daemon
