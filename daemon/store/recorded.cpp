#include "daemon/store/recorded.hpp"

#include "common/revision.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/history.hpp"

namespace weft::daemon {
namespace {

// An attempt with a `problem` only stands for a result that is missing or does not count.
bool is_recorded(Database& database, JobId job, const RecordedAttempt& attempt) {
  if (attempt.number == 0)
    return database.integer("SELECT 1 FROM attempts WHERE job = ? AND started_at >= ?", job, attempt.started_at) != 0;
  return attempt.number <=
         database.integer("SELECT count(*) FROM attempts WHERE job = ? AND details ->> 'problem' IS NULL", job);
}

std::optional<int64_t> recorded_series(Database& database, const RecordedRun& run, const RecordedJob& job, bool warm) {
  if (!run.trusted) return std::nullopt;
  Values params = run.history_params;
  if (warm) params.emplace_back(kWarmSeriesParam, "warm");
  const bool is_providers = run.origin == "github" || run.origin == "azure";
  return series_id(database, {run.repository, run.name, job.task, job.matrix, job.pool, params, is_providers});
}

void record_job(Database& database, int64_t run_id, const RecordedRun& run, const RecordedJob& job) {
  database.run(
      "INSERT INTO jobs (run, name, task, matrix, pool, state) VALUES (?, ?, ?, ?, ?, 'skipped') ON CONFLICT DO "
      "NOTHING",
      run_id, job.name, job.task, dump_json(values_to_json(job.matrix)), job.pool);
  if (job.attempts.empty()) return;
  const int64_t id = database.integer("SELECT id FROM jobs WHERE run = ? AND name = ?", run_id, job.name);
  for (const RecordedAttempt& attempt : job.attempts) {
    if (is_recorded(database, id, attempt)) continue;
    protocol::Report report = attempt.report;
    report.job = id;
    report.attempt = static_cast<int>(database.integer("SELECT attempt + 1 FROM jobs WHERE id = ?", id));
    database.run("UPDATE jobs SET attempt = ?, state = ?, allowed = ? WHERE id = ?", report.attempt,
                 to_string(report.state), job.allowed_failure, id);
    insert_attempt(database, {{id, report.attempt}, 0, job.pool, attempt.queued_at, attempt.started_at});
    save_report(database, report, recorded_series(database, run, job, attempt.warm), attempt.ended_at);
    if (attempt.costs.is_null()) continue;
    database.run("INSERT INTO builds (job, attempt, began_at, summary) VALUES (?, ?, ?, ?)", id, report.attempt,
                 attempt.started_at, dump_json(attempt.costs));
  }
}

}  // namespace

int64_t record_run(Database& database, const RecordedRun& run) {
  int64_t id = database.integer("SELECT id FROM runs WHERE unique_key = ?", run.unique_key);
  if (id == 0) {
    database.run(
        "INSERT INTO runs (origin, unique_key, name, repository, commit_id, title, author, pull_request, trusted, "
        "state, created_at, branch, params, history_params, revision, warnings) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "?, ?, ?, ?, ?, ?)",
        run.origin, run.unique_key, run.name, run.repository, run.commit, run.title, run.author, run.pull_request,
        run.trusted, to_string(run.state), run.created_at, run.branch, dump_json(values_to_json(run.params)),
        dump_json(values_to_json(run.history_params)),
        run.edits.empty() ? std::nullopt
                          : std::optional(dump_json(revision_to_json({run.commit, run.branch, run.edits}))),
        dump_json(run.warnings));
    id = database.last_id();
  } else if (run.revision.empty() ||
             database.integer("SELECT digest = ? FROM runs WHERE id = ?", run.revision, id) != 0) {
    return id;
  }
  for (const RecordedJob& job : run.jobs) record_job(database, id, run, job);
  // An older copy of a folder adds no attempt, and must not bring back the verdict of its day.
  const bool has_failure =
      run.origin == "results" &&
      database.integer("SELECT 1 FROM jobs WHERE run = ? AND state = 'failed' AND NOT allowed", id) != 0;
  database.run(
      "UPDATE runs SET state = ?2, ended_at = ?3, digest = ?4, counts = (SELECT json_group_object(state, jobs) FROM "
      "(SELECT state, count(*) AS jobs FROM jobs WHERE run = ?1 GROUP BY state)) WHERE id = ?1",
      id, to_string(has_failure ? State::failed : run.state), run.ended_at, run.revision);
  return id;
}

std::vector<ResultWithoutLog> results_without_log(Database& database, RunId run) {
  return database
      .query(
          "SELECT job, number, name, details ->> 'result' AS result FROM jobs JOIN attempts ON job = jobs.id "
          "WHERE run = ? AND json_type(details, '$.result') = 'text' AND details ->> 'log_bytes' IS NULL",
          run)
      .all([](const Rows& row) {
        return ResultWithoutLog{
            {row.integer("job"), static_cast<int>(row.integer("number"))}, row.text("name"), row.text("result")};
      });
}

}  // namespace weft::daemon
