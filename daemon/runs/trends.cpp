#include "daemon/runs/trends.hpp"

#include <algorithm>
#include <functional>

#include "dashboards/reports/statistics.hpp"

namespace weft::daemon {
namespace {

// What "now" means for a duration: this many clean attempts, or fewer if its level changed since.
constexpr ptrdiff_t kCurrentAttempts = 20;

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

// A pull request of which no branch is known counts too, as in imported history.
TrendPoints of_main_line(TrendPoints points, const reports::JobChanges& changes) {
  const auto on_main_line = [&](const TrendPoint& point) {
    return changes.line_of(point.branch, point.branch.empty() ? 0 : point.pull_request) == changes.main_line();
  };
  if (std::ranges::any_of(points, on_main_line)) std::erase_if(points, std::not_fn(on_main_line));
  return points;
}

TrendPoints present_level(TrendPoints points, const reports::JobChanges& changes) {
  int64_t since = 0;
  for (const reports::Change& change : changes.all()) {
    if (change.line != changes.main_line()) continue;
    const auto first = std::ranges::find(points, AttemptKey{change.first.job, change.first.attempt}, &TrendPoint::key);
    if (first != points.end()) points.erase(points.begin(), first);
    since = change.first.order;
  }
  std::erase_if(points, [&](const TrendPoint& point) {
    return !point.clean || point.commit_seen_at.time_since_epoch().count() < since;
  });
  return {points.end() - std::min(std::ssize(points), kCurrentAttempts), points.end()};
}

void add_levels(Trend& trend, const TrendPoints& all, const reports::JobChanges& changes, const PoolConfig* pool) {
  const TrendPoints points = of_main_line(all, changes);
  for (const TrendPoint& point : points) {
    if (point.clean) trend.clean_seconds.push_back(point.seconds);
  }
  const TrendPoints current = present_level(points, changes);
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

Trend sum_up(const TrendPoints& points, const reports::JobChanges& changes, const PoolConfig* pool) {
  Trend trend;
  add_levels(trend, points, changes, pool);
  add_rates(trend, points);
  return trend;
}

std::optional<double> price_of(double seconds, const PoolConfig* pool) {
  if (pool == nullptr || pool->price_per_minute <= 0) return std::nullopt;
  return pool->price_per_minute * seconds / 60;
}

}  // namespace weft::daemon
