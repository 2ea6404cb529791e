#include "daemon/store/commit_statuses.hpp"

namespace weft::daemon {

std::string told_status(Database& database, RunId run) {
  Rows row = database.query("SELECT status FROM commit_statuses WHERE run = ?", run);
  return row.next() ? row.text("status") : "";
}

void save_told_status(Database& database, RunId run, const std::string& status) {
  database.run("INSERT OR REPLACE INTO commit_statuses VALUES (?, ?)", run, status);
}

std::vector<RunId> runs_with_news_in_doubt(Database& database, Time now) {
  return database
      .query(
          "SELECT id FROM runs LEFT JOIN commit_statuses told ON run = id WHERE origin = 'weft' "
          "AND (commit_id <> '' OR pull_request > 0) AND coalesce(ended_at > ?, 1) "
          "AND (told.run IS NOT NULL OR coalesce(ended_at > ?, 1) OR EXISTS (SELECT 1 FROM pull_request_comments c "
          "WHERE (c.repository, c.pull_request, c.spec) = (runs.repository, runs.pull_request, runs.name)))",
          now - std::chrono::days(7), now - std::chrono::hours(1))
      .all([](const Rows& row) { return row.integer("id"); });
}

bool has_newer_whole_run(Database& database, RunId run) {
  return database.integer(
             "SELECT 1 FROM runs r JOIN runs newer ON newer.id > r.id AND newer.repository = r.repository "
             "AND newer.commit_id = r.commit_id AND newer.name = r.name "
             "WHERE r.id = ? AND newer.origin = 'weft' AND NOT newer.partial",
             run) != 0;
}

}  // namespace weft::daemon
