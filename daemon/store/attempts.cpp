#include "daemon/store/attempts.hpp"

#include <fmt/format.h>

#include "daemon/store/fingerprints.hpp"
#include "daemon/store/sessions.hpp"
#include "daemon/store/trials.hpp"

namespace weft::daemon {
namespace {

AttemptRecord read_attempt(const Rows& row) {
  AttemptRecord attempt{read_outcome(row)};
  if (!row.is_null("runner")) attempt.runner = row.decoded("runner", runner_from_json);
  attempt.expired = row.boolean("expired");
  attempt.expired_bytes = row.optional_integer("expired_bytes");
  attempt.details = row.json("details");
  return attempt;
}

}  // namespace

const std::string_view kOutcomeColumns =
    "a.number, a.state, a.pool, a.session, a.exit_code, a.cause, a.retry, a.evidence, a.advice, a.rescued, "
    "a.queued_at, a.started_at, a.ended_at, a.seconds, a.setup_seconds, a.cpu_seconds, a.peak_memory_bytes, "
    "a.legs, a.helpers, a.details -> 'warnings' AS warnings, a.code, a.details -> 'compiles' AS compiles, a.standing, "
    "a.reused_job, a.details -> 'breaches' AS breaches";

AttemptOutcome read_outcome(const Rows& row) {
  return {.number = static_cast<int>(row.integer("number")),
          .state = row.state("state"),
          .pool = row.text("pool"),
          .session = row.optional_integer("session"),
          .exit_code = row.optional_integer("exit_code"),
          .cause = row.cause("cause"),
          .retry = row.boolean("retry"),
          .evidence = row.text("evidence"),
          .advice = row.text("advice"),
          .rescued = row.boolean("rescued"),
          .queued_at = *row.time("queued_at"),
          .started_at = *row.time("started_at"),
          .ended_at = row.time("ended_at"),
          .seconds = row.optional_real("seconds"),
          .setup_seconds = row.optional_real("setup_seconds"),
          .cpu_seconds = row.optional_real("cpu_seconds"),
          .peak_memory_bytes = row.optional_integer("peak_memory_bytes"),
          .legs = static_cast<int>(row.integer("legs")),
          .helpers = static_cast<int>(row.integer("helpers")),
          .warnings = row.json("warnings"),
          .code = static_cast<Code>(row.integer("code")),
          .compiles =
              row.is_null("compiles") ? std::nullopt : std::optional(compile_counts_from_json(row.json("compiles"))),
          .standing = row.json("standing"),
          .reused_from = row.optional_integer("reused_job"),
          .breaches = row.json("breaches")};
}

std::vector<AttemptRecord> list_attempts(Database& database, JobId job) {
  const std::string query = fmt::format(
      "SELECT {}, s.runner, a.expired, a.expired_bytes, a.details FROM attempts a "
      "LEFT JOIN sessions s ON s.id = a.session WHERE a.job = ? ORDER BY a.number",
      kOutcomeColumns);
  return database.query(query, job).all(read_attempt);
}

AttemptFiles files_of_attempt(Database& database, AttemptKey key) {
  Rows row = database.query(
      "SELECT j.state, j.attempt, a.details ->> 'log_exact' IS NOT 0 AS exact, a.expired, a.expired_bytes, a.stamp, "
      "a.details ->> 'log_bytes' AS log_bytes FROM jobs j LEFT JOIN attempts a ON a.job = j.id AND a.number = ?2 "
      "WHERE j.id = ?1",
      key.job, key.attempt);
  if (!row.next()) return {.ended = true};
  const State state = row.state("state");
  const int64_t newest = row.integer("attempt");
  return {.ended = has_ended(state) || key.attempt < newest || (key.attempt == newest && state != State::running),
          .exact = row.boolean("exact"),
          .expired = row.boolean("expired"),
          .lost_artifacts = !row.is_null("expired_bytes"),
          .stamp = row.text("stamp"),
          .log_bytes = row.optional_integer("log_bytes")};
}

std::optional<std::string> stamp_of_attempt(Database& database, AttemptKey key) {
  return database.query("SELECT stamp FROM attempts WHERE job = ? AND number = ?", key.job, key.attempt)
      .first([](const Rows& row) { return row.text("stamp"); });
}

int count_attempts_failed_for(Database& database, JobId job, Cause cause) {
  return static_cast<int>(
      database.integer("SELECT count(*) FROM attempts WHERE job = ? AND cause = ?", job, to_string(cause)));
}

int newest_ended_attempt(Database& database, JobId job) {
  return static_cast<int>(
      database.integer("SELECT max(number) FROM attempts WHERE job = ? AND ended_at IS NOT NULL", job));
}

void insert_attempt(Database& database, const BegunAttempt& attempt) {
  database.run(
      "INSERT INTO attempts (job, number, session, pool, state, queued_at, started_at, stamp) "
      "VALUES (?, ?, nullif(?, 0), ?, 'running', ?, ?, lower(hex(randomblob(8))))",
      attempt.key.job, attempt.key.attempt, attempt.session, attempt.pool, attempt.queued_at, attempt.started_at);
}

void save_report(Database& database, const protocol::Report& report, std::optional<int64_t> series, Time ended_at,
                 Code code) {
  // A report that the daemon wrote for a lost runner has no measurements, and zeros would pass for some.
  const bool measured = report.seconds > 0;
  const bool has_usage = report.peak_memory_bytes > 0 || report.cpu_seconds > 0;
  Json details = report.details;
  if (const Json made = member_or(details, "fingerprint", Json());
      series && report.state == State::passed && made.is_string())
    save_fingerprint(database, *series, ended_at, made.get<std::string>());
  for (const char* hidden : {"fingerprint", "inventory", "seen"}) details.erase(hidden);
  database.run(
      "UPDATE attempts SET series = ?1, state = ?2, ended_at = ?3, seconds = coalesce(?4, (?3 - started_at) / 1000.0), "
      "setup_seconds = ?5, cpu_seconds = ?6, peak_memory_bytes = coalesce(?7, (SELECT max(memory_bytes) FROM samples "
      "WHERE job = ?16 AND attempt = ?17)), exit_code = ?8, cause = ?9, retry = ?10, evidence = ?11, advice = ?12, "
      "rescued = ?13, clean = ?14, details = ?15, code = ?18 WHERE job = ?16 AND number = ?17",
      series, to_string(report.state), ended_at, measured ? std::optional(report.seconds) : std::nullopt,
      report.setup_seconds, has_usage ? std::optional(report.cpu_seconds) : std::nullopt,
      has_usage ? std::optional(report.peak_memory_bytes) : std::nullopt, report.exit_code,
      report.cause ? std::optional(to_string(*report.cause)) : std::nullopt, report.retry, report.evidence,
      report.advice, report.rescued, report.state == State::passed && !report.rescued, dump_json(details), report.job,
      report.attempt, static_cast<int>(code));
  save_trial(database, report);
}

void close_late_log(Database& database, AttemptKey key, int64_t bytes) {
  database.run(
      "UPDATE attempts SET details = json_set(details, '$.log_bytes', ?, '$.log_exact', json('true')) "
      "WHERE job = ? AND number = ?",
      bytes, key.job, key.attempt);
}

void insert_samples(Database& database, const Samples& samples) {
  for (const auto& [key, of_attempt] : samples) {
    for (const protocol::Sample& sample : of_attempt) {
      database.run("INSERT OR REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?)", key.job, key.attempt, sample.seconds,
                   sample.cpu_seconds, sample.memory_bytes, sample.disk_free_bytes);
    }
  }
}

std::vector<protocol::Sample> list_samples(Database& database, AttemptKey key) {
  return database.query("SELECT * FROM samples WHERE job = ? AND attempt = ? ORDER BY seconds", key.job, key.attempt)
      .all([](const Rows& row) {
        return protocol::Sample{row.real("seconds"), row.real("cpu_seconds"), row.integer("memory_bytes"),
                                row.integer("disk_free_bytes")};
      });
}

}  // namespace weft::daemon
