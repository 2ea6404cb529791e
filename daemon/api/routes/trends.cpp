#include "daemon/runs/trends.hpp"

#include "daemon/api/paging.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

Json shift_view(const reports::Change& change) {
  return object_of({{"job", change.first.job},
                    {"attempt", change.first.attempt},
                    {"run", change.first.run},
                    {"commit", shown(change.first.commit)},
                    {"branch", shown(change.line)},
                    {"before_seconds", change.before_seconds},
                    {"after_seconds", change.after_seconds}});
}

Json point_view(const TrendPoint& point, const reports::JobChanges& changes, const PoolConfig* pool) {
  return object_of({{"job", point.key.job},
                    {"attempt", point.key.attempt},
                    {"run", point.run},
                    {"commit", shown(point.commit)},
                    {"branch", shown(changes.line_of(point.branch, point.pull_request))},
                    {"commit_seen_at", shown(point.commit_seen_at)},
                    {"started_at", shown(point.started_at)},
                    {"state", to_string(point.state)},
                    {"cause", shown(point.cause)},
                    {"clean", point.clean},
                    {"seconds", point.seconds},
                    {"queue_seconds", point.queue_seconds},
                    {"bytes", or_null(point.bytes)},
                    {"price", or_null(price_of(point.paid_seconds, pool))}});
}

Json series_view(const Series& series, const std::vector<TrendPoint>& points, const Trend& trend,
                 const reports::JobChanges& changes, const PoolConfig* pool) {
  Json seconds;
  if (const auto& spread = trend.seconds)
    seconds = {{"low", spread->low}, {"median", spread->median}, {"high", spread->high}};
  return object_of({{"id", series.id},
                    {"repository", shown(series.repository)},
                    {"spec", series.spec},
                    {"task", series.task},
                    {"matrix", values_to_json(series.matrix)},
                    {"pool", series.pool},
                    {"params", values_to_json(series.params)},
                    {"imported", series.imported},
                    {"name", points.empty() ? series.task : points.back().name},
                    {"branch", shown(changes.main_line())},
                    {"shifts", list_of(changes.all(), shift_view)},
                    {"seconds", seconds},
                    {"bytes", or_null(trend.bytes)},
                    {"price", or_null(trend.price)},
                    {"cap_seconds", pool != nullptr && pool->cap ? shown(*pool->cap) : Json()},
                    {"headroom", or_null(trend.headroom)},
                    {"attempts", points.size()},
                    {"retry_rate", or_null(trend.retry_rate)},
                    {"failure_rate", or_null(trend.failure_rate)},
                    {"causes", trend.causes},
                    {"queue_seconds", or_null(trend.queue_seconds)}});
}

Response get_trends(Services& services, Call& call) {
  constexpr int64_t kMostSeries = 500;
  constexpr int64_t kListedAttempts = 60;
  call.allow_queries({"repository", "name", "pool", "q", "job", "by_part", "limit", "after"});
  const auto text = [&](std::string_view name) { return call.query(name).value_or(""); };
  const TrendFilter filter{.repository = text("repository"),
                           .spec = text("name"),
                           .pool = text("pool"),
                           .text = text("q"),
                           .job = call.query_integer("job", 0, 1, INT64_MAX),
                           .by_part = call.query_integer("by_part", 0, 0, 1) == 1};
  Page page = page_of(call, 100);
  page.limit = std::min(page.limit, kMostSeries);
  // Series are ranked, so a page is named by its position.
  const int64_t skipped = page.after.value_or(0);
  const auto database = services.store.read();
  auto listed = list_series(*database, filter, skipped, page.to_read());
  const bool has_more = !page.cut(listed).is_null();
  const auto view = [&](const Series& series) {
    const PoolConfig* pool = services.config.find_pool(series.pool);
    const auto points = newest_points(*database, series.id, kListedAttempts);
    const reports::JobChanges changes(newest_timings(*database, series.id));
    const Trend trend = sum_up(points, changes, pool);
    Json summary = series_view(series, points, trend, changes, pool);
    summary["recent_seconds"] = trend.clean_seconds;
    return summary;
  };
  return json_response(
      object_of({{"series", list_of(listed, view)}, {"next", has_more ? Json(skipped + page.limit) : Json()}}));
}

Response get_trend(Services& services, Call& call) {
  const int64_t length = call.query_integer("limit", 200, 1, 10'000);
  const auto database = services.store.read();
  const Series series = require_series(*database, call.id());
  const PoolConfig* pool = services.config.find_pool(series.pool);
  const auto points = newest_points(*database, series.id, length);
  const reports::JobChanges changes(newest_timings(*database, series.id));
  Json view = series_view(series, points, sum_up(points, changes, pool), changes, pool);
  view["points"] = list_of(points, [&](const TrendPoint& point) { return point_view(point, changes, pool); });
  return json_response(view);
}

}  // namespace

void add_trends_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  routes.push_back({"GET", "/api/v1/trends", Scope::read, with(get_trends), Crew::report});
  routes.push_back({"GET", "/api/v1/trends/{id}", Scope::read, with(get_trend), Crew::report});
}

}  // namespace weft::daemon
