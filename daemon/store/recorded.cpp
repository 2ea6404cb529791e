#include "daemon/store/recorded.hpp"

#include "daemon/store/attempts.hpp"
#include "daemon/store/history.hpp"

namespace weft::daemon {
namespace {

void record_job(Database& database, int64_t run_id, const RecordedRun& run, const RecordedJob& job) {
  database.run(
      "INSERT INTO jobs (run, name, task, matrix, pool, state) VALUES (?, ?, ?, ?, ?, 'skipped') ON CONFLICT DO "
      "NOTHING",
      run_id, job.name, job.task, dump_json(values_to_json(job.matrix)), job.pool);
  if (job.attempts.empty()) return;
  const int64_t id = database.integer("SELECT id FROM jobs WHERE run = ? AND name = ?", run_id, job.name);
  std::optional<int64_t> series;
  if (run.trusted)
    series = series_id(database, {run.repository, run.name, job.task, job.matrix, job.pool, {}, run.origin != "exec"});
  for (const RecordedAttempt& attempt : job.attempts) {
    if (database.integer("SELECT 1 FROM attempts WHERE job = ? AND started_at >= ?", id, attempt.started_at) != 0)
      continue;
    protocol::Report report = attempt.report;
    report.job = id;
    report.attempt = static_cast<int>(database.integer("SELECT attempt + 1 FROM jobs WHERE id = ?", id));
    database.run("UPDATE jobs SET attempt = ?, state = ? WHERE id = ?", report.attempt, to_string(report.state), id);
    insert_attempt(database, {{id, report.attempt}, 0, job.pool, attempt.queued_at, attempt.started_at});
    save_report(database, report, series, attempt.ended_at);
  }
}

}  // namespace

int64_t record_run(Database& database, const RecordedRun& run) {
  int64_t id = database.integer("SELECT id FROM runs WHERE unique_key = ?", run.unique_key);
  if (id == 0) {
    database.run(
        "INSERT INTO runs (origin, unique_key, name, repository, commit_id, title, author, pull_request, trusted, "
        "state, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        run.origin, run.unique_key, run.name, run.repository, run.commit, run.title, run.author, run.pull_request,
        run.trusted, to_string(run.state), run.created_at);
    id = database.last_id();
  } else if (run.revision.empty() ||
             database.integer("SELECT digest = ? FROM runs WHERE id = ?", run.revision, id) != 0) {
    return id;
  }
  for (const RecordedJob& job : run.jobs) record_job(database, id, run, job);
  database.run(
      "UPDATE runs SET state = ?2, ended_at = ?3, digest = ?4, counts = (SELECT json_group_object(state, jobs) FROM "
      "(SELECT state, count(*) AS jobs FROM jobs WHERE run = ?1 GROUP BY state)) WHERE id = ?1",
      id, to_string(run.state), run.ended_at, run.revision);
  return id;
}

}  // namespace weft::daemon
