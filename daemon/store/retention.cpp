#include "daemon/store/retention.hpp"

namespace weft::daemon {
namespace {

const std::string kKeptRuns = "FROM runs INDEXED BY runs_kept WHERE NOT expired AND ended_at > 0 ";

// Of the attempt `a`: a job that took its result still links to its log.
const std::string kIsTaken =
    "EXISTS (SELECT 1 FROM attempts t WHERE t.reused_job = a.job AND t.reused_attempt = a.number AND NOT t.expired) ";

AttemptKey read_attempt_key(const Rows& row) { return {row.integer("job"), static_cast<int>(row.integer("number"))}; }

void expire_attempt(Database& database, AttemptKey key) {
  database.run(
      "UPDATE attempts SET expired = 1, "
      "expired_bytes = coalesce((SELECT sum(size) FROM artifacts WHERE job = ?1 AND attempt = ?2), expired_bytes) "
      "WHERE job = ?1 AND number = ?2",
      key.job, key.attempt);
  database.run("DELETE FROM artifacts WHERE job = ? AND attempt = ?", key.job, key.attempt);
  database.run("DELETE FROM samples WHERE job = ? AND attempt = ?", key.job, key.attempt);
  database.run("DELETE FROM build_items WHERE job = ? AND attempt = ?", key.job, key.attempt);
  database.run("DELETE FROM attempt_lists WHERE job = ? AND attempt = ? AND series IS NULL", key.job, key.attempt);
  database.run("DELETE FROM keyed_results WHERE job = ? AND attempt = ?", key.job, key.attempt);
}

}  // namespace

RunId kept_run_ended_before(Database& database, Time time) {
  return database.integer("SELECT id " + kKeptRuns + "AND ended_at < ?", time);
}

RunId unmeasured_run(Database& database) {
  return database.integer("SELECT id " + kKeptRuns + "AND stored_bytes IS NULL");
}

RunId oldest_run_with_files(Database& database) {
  return database.integer("SELECT id " + kKeptRuns + "AND stored_bytes > 0 ORDER BY ended_at");
}

int64_t kept_bytes(Database& database) { return database.integer("SELECT sum(stored_bytes) " + kKeptRuns); }

void save_kept_bytes(Database& database, RunId run, int64_t bytes) {
  database.run("UPDATE runs SET stored_bytes = ? WHERE id = ? AND ended_at IS NOT NULL", bytes, run);
}

std::vector<AttemptKey> attempts_of_ended_run(Database& database, RunId run) {
  return database
      .query(
          "SELECT job, number FROM jobs JOIN attempts ON job = jobs.id JOIN runs ON runs.id = run "
          "WHERE run = ? AND runs.ended_at IS NOT NULL",
          run)
      .all(read_attempt_key);
}

std::vector<AttemptKey> expire_attempts(Database& database, RunId run) {
  std::vector<AttemptKey> keys;
  const auto expire = [&](const std::string& attempts) {
    for (const AttemptKey key :
         database.query("SELECT DISTINCT a.job, a.number " + attempts + "AND NOT " + kIsTaken, run)
             .all(read_attempt_key)) {
      expire_attempt(database, key);
      keys.push_back(key);
    }
  };
  expire(
      "FROM runs r JOIN jobs j ON j.run = r.id JOIN attempts a ON a.job = j.id WHERE r.id = ? AND r.ended_at IS NOT "
      "NULL ");
  // The originals that were kept only for this run.
  expire(
      "FROM jobs j JOIN attempts own ON own.job = j.id JOIN attempts a ON (a.job, a.number) = (own.reused_job, "
      "own.reused_attempt) JOIN jobs theirs ON theirs.id = a.job JOIN runs r ON r.id = theirs.run WHERE j.run = ? AND "
      "r.expired ");
  return keys;
}

void mark_run_expired(Database& database, RunId run) {
  // It may have been repeated meanwhile, and then has new files.
  database.run(
      "UPDATE runs SET expired = 1 WHERE id = ?1 AND ended_at IS NOT NULL AND NOT EXISTS "
      "(SELECT 1 FROM jobs j JOIN attempts a ON a.job = j.id WHERE j.run = ?1 AND NOT a.expired AND NOT " +
          kIsTaken + ")",
      run);
}

}  // namespace weft::daemon
