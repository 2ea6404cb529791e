#include "daemon/store/history.hpp"

namespace weft::daemon {

int64_t series_id(Database& database, const SeriesKey& key) {
  const std::string matrix = dump_json(values_to_json(key.matrix));
  const std::string params = dump_json(values_to_json(key.params));
  const int64_t id = database.integer(
      "SELECT id FROM series WHERE repository = ? AND spec = ? AND task = ? AND matrix = ? AND pool = ? AND params = ?",
      key.repository, key.spec, key.task, matrix, key.pool, params);
  if (id != 0) return id;
  database.run(
      "INSERT INTO series (repository, spec, task, matrix, pool, params, imported) VALUES (?, ?, ?, ?, ?, ?, ?)",
      key.repository, key.spec, key.task, matrix, key.pool, params, key.imported);
  return database.last_id();
}

std::vector<matrix::PastJob> load_history(Database& database, const std::string& repository, const std::string& spec) {
  // Enough for a high percentile, and recent enough to follow a project that grows.
  constexpr int kAttemptsEach = 20;
  std::vector<matrix::PastJob> history;
  Rows series = database.query(
      "SELECT id, task, matrix, params, pool FROM series WHERE repository = ?1 AND spec = ?2 AND NOT imported "
      "UNION ALL SELECT id, task, matrix, params, pool FROM series WHERE repository = ?1 AND imported",
      repository, spec);
  while (series.next()) {
    if (find_value(series.values("params"), kWarmSeriesParam) != nullptr) continue;
    matrix::PastJob past;
    Rows attempts = database.query(
        "SELECT clean, seconds + helper_seconds AS seconds, setup_seconds, peak_memory_bytes, "
        "iif(clean, 0, details ->> 'projected_seconds') AS projected_seconds "
        "FROM attempts WHERE series = ? AND (clean OR cause = 'session-cap') "
        "ORDER BY started_at DESC LIMIT ?",
        series.integer("id"), kAttemptsEach);
    while (attempts.next()) {
      if (!attempts.boolean("clean")) {
        if (!past.seconds.empty() || past.cut_off_seconds > 0) continue;
        past.cut_off_seconds = attempts.real("seconds");
        past.projected_seconds = attempts.real("projected_seconds");
        continue;
      }
      past.seconds.push_back(attempts.real("seconds"));
      if (attempts.real("setup_seconds") > 0) past.setup_seconds.push_back(attempts.real("setup_seconds"));
      past.peak_memory_bytes = std::max(past.peak_memory_bytes, attempts.integer("peak_memory_bytes"));
    }
    if (past.seconds.empty() && past.cut_off_seconds <= 0) continue;
    past.task = series.text("task");
    past.matrix = series.values("matrix");
    past.params = series.values("params");
    past.pool = series.text("pool");
    history.push_back(std::move(past));
  }
  return history;
}

}  // namespace weft::daemon
