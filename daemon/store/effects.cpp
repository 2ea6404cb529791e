// Stores what the scheduler changed.
#include "common/compile_counts.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/history.hpp"
#include "daemon/store/keyed_results.hpp"
#include "daemon/store/legs.hpp"
#include "daemon/store/schedule.hpp"
#include "daemon/store/sessions.hpp"
#include "matrix/planning/reuse_key.hpp"

namespace weft::daemon {
namespace {

void save_run(Database& database, const Run& run) {
  Json counts = Json::object();
  for (size_t state = 0; state < run.counts.size(); ++state)
    counts[to_string(static_cast<State>(state))] = run.counts[state];
  database.run("UPDATE runs SET cancelled = ?, reason = ?, approved_by = ?, counts = ?, retries_left = ? WHERE id = ?",
               run.cancelled, run.reason, run.approved_by, dump_json(counts), run.retries_left, run.id);
}

void save_queue(Database& database, const Run& run) {
  Json queue = {{"turns", Json::object()}, {"failed_starts", run.failed_starts}};
  for (const auto& [pool, turn] : run.turns)
    queue["turns"][pool] = {turn.number, turn.since.time_since_epoch().count()};
  database.run("UPDATE runs SET queue = ? WHERE id = ?", dump_json(queue), run.id);
}

void save_job(Database& database, JobId id, const Job& job) {
  database.run(
      "UPDATE jobs SET pool = ?, state = ?, attempt = ?, allowed = ?, reason = ?, "
      "queue = json_object('lane', ?, 'since', ?, 'not_before', ?, 'retried', ?, 'alone', ?, 'leg', ?, "
      "'between_legs', ?, 'helpers', ?) WHERE id = ?",
      job.pool, to_string(job.state), job.attempt, job.allowed, job.reason, int64_t{job.lane}, job.since,
      job.not_before, job.retried, job.share.empty(), job.leg, job.between_legs, job.helpers_wanted, id);
}

// A failure is kept too, since it takes back an earlier pass with the same key. One that a rerun should mend does not.
void save_key(Database& database, const matrix::KeyedJob& keyed, const std::vector<Need>& needs,
              const protocol::Report& report) {
  const Seen seen = seen_from_json(report.details.value("seen", Json()));
  if (!seen.problem.empty() || report.state == State::cancelled || report.retry) return;
  KeyParts parts = matrix::key_parts(keyed, seen.parts);
  add_inputs(database, needs, parts);
  save_keyed_result(database, {report.job, report.attempt}, keyed.job.name, parts);
}

void save_attempt(Database& database, const Scheduler& scheduler, const Effects::Attempt& attempt) {
  const Run& run = *scheduler.find_run(attempt.run);
  const AttemptKey key{run.first_job + attempt.job, attempt.number};
  if (!attempt.report) {
    insert_attempt(database, {key, attempt.session, attempt.pool, attempt.queued_at, attempt.at});
    return;
  }
  const Job& job = run.jobs[attempt.job];
  protocol::Report report = *attempt.report;
  report.job = key.job;
  report.attempt = key.attempt;
  if (attempt.reused) {
    save_report(database, report, std::nullopt, attempt.at);
    save_reuse(database, key, *attempt.reused);
    return;
  }
  const Code code = judge_code(database, run.id, report);
  const CompileCounts compiles = job.work->cache == CacheUse::off ? CompileCounts() : sum_up_legs(database, report);
  std::optional<int64_t> series;
  if (run.trusted && !is_other_code(code)) {
    Values params = run.history_params;
    if (compiles.is_warm()) params.emplace_back(kWarmSeriesParam, "warm");
    series = series_id(database, {run.repository, run.name, job.task, job.matrix, attempt.pool, params});
  }
  save_report(database, report, series, attempt.at, code);
  if (const PoolConfig* pool = scheduler.find_pool(attempt.pool); pool != nullptr && !job.work->reuse.is_null())
    save_key(database, {run.name, run.params, job, *pool}, run.needs_of(job), report);
}

}  // namespace

// Indexed columns are written only when they change, since each index costs a page in every commit.
void save_effects(Database& database, const Scheduler& scheduler, const Effects& effects) {
  for (const RunId id : effects.runs) save_run(database, *scheduler.find_run(id));
  for (const RunId id : effects.queues) save_queue(database, *scheduler.find_run(id));
  for (const RunId id : effects.moved_runs) {
    const Run& run = *scheduler.find_run(id);
    database.run("UPDATE runs SET state = ?, ended_at = ?, stored_bytes = NULL, expired = 0 WHERE id = ?",
                 to_string(run.state), run.ended_at, id);
  }
  for (const auto& [id, index] : effects.jobs) {
    const Run& run = *scheduler.find_run(id);
    save_job(database, run.first_job + index, run.jobs[index]);
  }
  // A leg begins within its attempt, and an attempt's end sums up its legs.
  for (const auto& attempt : effects.attempts) {
    if (!attempt.report) save_attempt(database, scheduler, attempt);
  }
  for (const auto& leg : effects.legs) save_leg(database, scheduler.find_run(leg.run)->first_job + leg.job, leg);
  for (const auto& attempt : effects.attempts) {
    if (attempt.report) save_attempt(database, scheduler, attempt);
  }
  for (const SessionId id : effects.sessions) save_session(database, *scheduler.find_session(id));
}

}  // namespace weft::daemon
