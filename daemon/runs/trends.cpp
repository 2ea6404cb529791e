#include "daemon/runs/trends.hpp"

#include <algorithm>

#include "dashboards/reports/statistics.hpp"

namespace weft::daemon {
namespace {

// What "now" means for a duration: this many clean attempts, or fewer if its level changed since.
constexpr size_t kCurrentAttempts = 20;

using TrendPoints = std::vector<TrendPoint>;

template <typename Member>
std::vector<double> column_of(const TrendPoints& points, Member member) {
  std::vector<double> values;
  for (const TrendPoint& point : points) {
    if (const std::optional<double> value = point.*member) values.push_back(*value);
  }
  return values;
}

/// The slowest attempt of the present level sets it, and so does one that the cap itself ended.
std::optional<double> headroom_under(Duration cap, const TrendPoints& points, const TrendPoints& current) {
  const Time since = current.empty() ? Time() : current.front().started_at;
  const bool cut_off = std::ranges::any_of(
      points, [&](const TrendPoint& point) { return point.started_at >= since && point.cause == Cause::session_cap; });
  if (cut_off) return 0.0;
  if (current.empty()) return std::nullopt;
  return 1 - std::ranges::max(column_of(current, &TrendPoint::leased_seconds)) / to_seconds(cap);
}

void add_levels(Trend& trend, const TrendPoints& points, const PoolConfig* pool) {
  TrendPoints clean;
  std::ranges::copy_if(points, std::back_inserter(clean), &TrendPoint::clean);
  trend.clean_seconds = column_of(clean, &TrendPoint::seconds);
  size_t level_start = clean.size() - std::min(clean.size(), kCurrentAttempts);
  for (const auto& shift : reports::find_shifts(trend.clean_seconds)) {
    trend.shifts.push_back({clean[shift.index], shift.before, shift.after});
    level_start = std::max(level_start, shift.index);
  }
  const TrendPoints current(clean.begin() + static_cast<ptrdiff_t>(level_start), clean.end());
  if (pool != nullptr && pool->cap) trend.headroom = headroom_under(*pool->cap, points, current);
  if (current.empty()) return;
  const auto seconds = column_of(current, &TrendPoint::seconds);
  trend.seconds = {reports::quantile(seconds, 0.1), reports::median(seconds), reports::quantile(seconds, 0.9)};
  if (const auto bytes = column_of(current, &TrendPoint::bytes); !bytes.empty()) trend.bytes = bytes.back();
  trend.price = price_of(reports::median(column_of(current, &TrendPoint::paid_seconds)), pool);
}

void add_rates(Trend& trend, const TrendPoints& points) {
  if (points.empty()) return;
  double failures = 0;
  double retries = 0;
  for (const TrendPoint& point : points) {
    if (point.key.attempt > 1) ++retries;
    if (point.state != State::failed) continue;
    ++failures;
    ++trend.causes[to_string(point.cause.value_or(Cause::unknown))];
  }
  trend.retry_rate = retries / static_cast<double>(points.size());
  trend.failure_rate = failures / static_cast<double>(points.size());
  trend.queue_seconds = reports::median(column_of(points, &TrendPoint::queue_seconds));
}

}  // namespace

Trend sum_up(const TrendPoints& points, const PoolConfig* pool) {
  Trend trend;
  add_levels(trend, points, pool);
  add_rates(trend, points);
  return trend;
}

std::optional<double> price_of(double seconds, const PoolConfig* pool) {
  if (pool == nullptr || pool->price_per_minute <= 0) return std::nullopt;
  return pool->price_per_minute * seconds / 60;
}

}  // namespace weft::daemon
