#include "daemon/store/jobs.hpp"

#include <fmt/format.h>

#include <set>

#include "common/text.hpp"
#include "daemon/base/refusal.hpp"

namespace weft::daemon {
namespace {

std::string select_jobs(std::string_view rest) {
  return fmt::format(
      "SELECT j.id, j.run, j.name, j.task, j.matrix, j.state AS job_state, j.reason, j.allowed, j.attempt, "
      "j.pool AS job_pool, nullif(j.queue ->> 'since', 0) AS ready_at, j.estimate_ms, j.plan ->> 'usual_ms' AS "
      "usual_ms, "
      "{} FROM jobs j LEFT JOIN attempts a ON a.job = j.id AND a.number = j.attempt AND a.state = j.state {}",
      kOutcomeColumns, rest);
}

JobRecord read_job(const Rows& row) {
  JobRecord job{.id = row.integer("id"),
                .run = row.integer("run"),
                .name = row.text("name"),
                .task = row.text("task"),
                .matrix = row.values("matrix"),
                .state = row.state("job_state"),
                .reason = row.text("reason"),
                .allowed = row.boolean("allowed"),
                .attempt = static_cast<int>(row.integer("attempt")),
                .pool = row.text("job_pool"),
                .ready_at = row.time("ready_at"),
                .estimate = Duration(row.integer("estimate_ms")),
                .usual = Duration(row.integer("usual_ms"))};
  if (!row.is_null("number")) job.outcome = read_outcome(row);
  return job;
}

std::vector<std::vector<JobId>> stored_need_sets(Database& database, RunId run) {
  Rows row = database.query("SELECT shared -> 'need_sets' AS sets FROM submissions WHERE run = ?", run);
  if (!row.next()) return {};
  auto sets = row.list<std::vector<JobId>>("sets");
  const JobId first = database.integer("SELECT min(id) FROM jobs WHERE run = ?", run);
  for (auto& set : sets) {
    for (JobId& job : set) job += first;
  }
  return sets;
}

}  // namespace

JobRecord require_job(Database& database, JobId id) {
  Rows row = database.query(select_jobs("WHERE j.id = ?"), id);
  if (row.next()) return read_job(row);
  throw Refusal(Refusal::Why::not_found, fmt::format("there is no job {}; `weft status RUN` lists a run's jobs", id));
}

JobId require_job_named(Database& database, RunId run, const std::string& name) {
  if (const JobId id = database.integer("SELECT id FROM jobs WHERE run = ? AND name = ?", run, name)) return id;
  const auto names =
      database.query("SELECT name FROM jobs WHERE run = ? ORDER BY id LIMIT 2000", run).all([](const Rows& row) {
        return row.text("name");
      });
  throw Refusal(Refusal::Why::not_found,
                names.empty() ? fmt::format("there is no run {} with jobs; `weft status` lists the runs", run)
                              : fmt::format("run {} has no job {}; {}", run, quote(name), suggest(name, names)));
}

std::vector<JobRecord> list_jobs(Database& database, RunId run, JobId after, int64_t most) {
  return database.query(select_jobs("WHERE j.run = ? AND j.id > ? ORDER BY j.id LIMIT ?"), run, after, most)
      .all(read_job);
}

std::vector<JobRecord> unsatisfied_jobs(Database& database, RunId run, int64_t most) {
  return database
      .query(select_jobs("WHERE j.run = ? AND j.state <> 'passed' AND NOT j.allowed "
                         "ORDER BY j.state <> 'failed', j.id LIMIT ?"),
             run, most)
      .all(read_job);
}

std::vector<JobId> jobs_failed_for(Database& database, RunId run, Cause cause) {
  std::vector<JobId> jobs;
  Rows rows = database.query(
      "SELECT job, cause, coalesce(details ->> 'within', '') AS within FROM jobs "
      "JOIN attempts ON job = jobs.id AND number = attempt WHERE run = ? AND cause IS NOT NULL",
      run);
  while (rows.next()) {
    if (covers(cause, parse_cause(rows.text("cause")), rows.text("within"))) jobs.push_back(rows.integer("job"));
  }
  return jobs;
}

RunNeeds needs_of_run(Database& database, RunId run) {
  Rows rows =
      database.query("SELECT id, plan -> 'needs' AS needs FROM jobs WHERE run = ? AND needs <> '[]' ORDER BY id", run);
  return {stored_need_sets(database, run),
          rows.all([](const Rows& row) { return RunNeeds::Waiter{row.integer("id"), row.list<uint32_t>("needs")}; })};
}

std::vector<JobId> needs_of_job(Database& database, JobId job) {
  Rows row = database.query("SELECT run, plan -> 'needs' AS needs FROM jobs WHERE id = ? AND needs <> '[]'", job);
  if (!row.next()) return {};
  const auto sets = stored_need_sets(database, row.integer("run"));
  std::set<JobId> needs;
  for (const uint32_t set : row.list<uint32_t>("needs")) needs.insert(sets.at(set).begin(), sets.at(set).end());
  return {needs.begin(), needs.end()};
}

PlannedWork require_work(Database& database, JobId job) {
  Rows row = database.query(
      "SELECT shared -> ('$.works[' || (plan ->> 'work') || ']') AS work, "
      "shared -> ('$.rules[' || (plan ->> 'rules') || '].resources') AS resources "
      "FROM jobs JOIN submissions USING (run) WHERE id = ? AND plan ->> 'work' IS NOT NULL",
      job);
  if (!row.next())
    throw Refusal(Refusal::Why::not_found,
                  fmt::format("job {} was not run from a spec, so weft has no script for it", job));
  return {row.decoded("work", work_from_json), row.decoded("resources", resources_from_json)};
}

}  // namespace weft::daemon
