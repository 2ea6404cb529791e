#include "daemon/store/trends.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/base/refusal.hpp"

namespace weft::daemon {
namespace {

constexpr std::chrono::days kActiveFor(30);

// The longest of a series' last three attempts ranks it, so that one early failure does not hide a long job.
constexpr std::string_view kMatchingSeries = R"(
  SELECT * FROM series s
  WHERE iif(?9, instr(lower(repository), lower(?1)) AND instr(lower(spec), lower(?2)) AND instr(lower(pool), lower(?3)),
            ?1 IN ('', repository) AND ?2 IN ('', spec) AND ?3 IN ('', pool))
    AND (?4 = '' OR instr(lower(task || coalesce((SELECT group_concat('-' || value, '') FROM json_each(matrix)), '')),
                          lower(?4)))
    AND (?5 = 0 OR id IN (SELECT series FROM attempts WHERE job = ?5))
  ORDER BY EXISTS (SELECT 1 FROM attempts WHERE series = s.id AND started_at > ?6) DESC,
           (SELECT max(seconds) FROM (SELECT seconds FROM attempts WHERE series = s.id ORDER BY started_at DESC LIMIT 3))
             DESC, id
  LIMIT ?7 OFFSET ?8)";

// weft has no clone to ask, so commits are in the order in which it first saw them. Local changes make other code.
constexpr std::string_view kCommitSeenAt = R"(
  iif(r.commit_id = '' OR r.revision ->> 'changes' != '', r.created_at,
      (SELECT min(created_at) FROM runs WHERE commit_id = r.commit_id)) AS commit_seen_at)";

constexpr std::string_view kNewestTimings = R"(
  SELECT j.run, a.job, a.number, r.commit_id, r.branch, r.pull_request, {}, a.seconds
  FROM attempts a JOIN jobs j ON j.id = a.job JOIN runs r ON r.id = j.run
  WHERE a.series = ? AND a.clean ORDER BY a.started_at DESC LIMIT ?)";

constexpr std::string_view kNewestPoints = R"(
  SELECT a.job, a.number, j.run, j.name, r.commit_id, r.branch, r.pull_request, {},
         a.started_at, a.state, a.cause, a.clean, a.seconds,
         a.seconds / a.legs + coalesce(a.setup_seconds, 0) AS leased_seconds,
         a.seconds + a.helper_seconds + coalesce(a.setup_seconds, 0) * (a.legs + a.helpers) AS paid_seconds,
         max(a.started_at - a.queued_at, 0) / 1000.0 AS queue_seconds,
         coalesce((SELECT sum(size) FROM artifacts f WHERE f.job = a.job AND f.attempt = a.number), a.expired_bytes)
           AS bytes
  FROM attempts a JOIN jobs j ON j.id = a.job JOIN runs r ON r.id = j.run
  WHERE a.series = ? ORDER BY a.started_at DESC LIMIT ?)";

Series read_series(const Rows& row) {
  const SeriesKey key{.repository = row.text("repository"),
                      .spec = row.text("spec"),
                      .task = row.text("task"),
                      .matrix = row.values("matrix"),
                      .pool = row.text("pool"),
                      .params = row.values("params"),
                      .imported = row.boolean("imported")};
  return {key, row.integer("id")};
}

TrendPoint read_point(const Rows& row) {
  TrendPoint point{.key = {row.integer("job"), static_cast<int>(row.integer("number"))},
                   .run = row.integer("run"),
                   .name = row.text("name"),
                   .commit = row.text("commit_id"),
                   .branch = row.text("branch"),
                   .pull_request = row.integer("pull_request"),
                   .commit_seen_at = *row.time("commit_seen_at"),
                   .started_at = *row.time("started_at"),
                   .state = row.state("state"),
                   .cause = row.cause("cause"),
                   .clean = row.boolean("clean"),
                   .seconds = row.real("seconds"),
                   .leased_seconds = row.real("leased_seconds"),
                   .paid_seconds = row.real("paid_seconds"),
                   .queue_seconds = row.real("queue_seconds")};
  // A failed attempt's artifacts are whatever it had got to.
  if (point.clean) point.bytes = row.optional_real("bytes");
  return point;
}

reports::Timing read_timing(const Rows& row) {
  return {.run = row.integer("run"),
          .job = row.integer("job"),
          .attempt = static_cast<int>(row.integer("number")),
          .commit = row.text("commit_id"),
          .branch = row.text("branch"),
          .pull_request = row.integer("pull_request"),
          .order = row.integer("commit_seen_at"),
          .seconds = row.real("seconds")};
}

}  // namespace

std::vector<Series> list_series(Database& database, const TrendFilter& filter, int64_t skipped, int64_t most) {
  return database
      .query(kMatchingSeries, filter.repository, filter.spec, filter.pool, filter.text, filter.job,
             wall_clock() - kActiveFor, most, skipped, filter.by_part)
      .all(read_series);
}

Series require_series(Database& database, int64_t id) {
  Rows row = database.query("SELECT * FROM series WHERE id = ?", id);
  if (row.next()) return read_series(row);
  throw Refusal(Refusal::Why::not_found, fmt::format("there is no series {}; /api/v1/trends lists them", id));
}

std::vector<TrendPoint> newest_points(Database& database, int64_t series, int64_t most) {
  auto points = database.query(fmt::format(kNewestPoints, kCommitSeenAt), series, most).all(read_point);
  std::ranges::reverse(points);
  return points;
}

std::vector<reports::Timing> newest_timings(Database& database, int64_t series) {
  auto timings =
      database.query(fmt::format(kNewestTimings, kCommitSeenAt), series, reports::kTimingsSearched).all(read_timing);
  std::ranges::reverse(timings);
  return timings;
}

}  // namespace weft::daemon
