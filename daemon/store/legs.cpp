#include "daemon/store/legs.hpp"

#include <algorithm>

namespace weft::daemon {
namespace {

void begin_leg(Database& database, JobId job, const Effects::Leg& leg) {
  database.run(
      "INSERT INTO legs (job, attempt, number, session, helper, queued_at, started_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
      job, leg.attempt, leg.number, leg.session, leg.helper, leg.queued_at, leg.at);
  if (leg.helper) {
    database.run("UPDATE attempts SET helpers = helpers + 1 WHERE job = ? AND number = ?", job, leg.attempt);
    return;
  }
  database.run("UPDATE attempts SET legs = ?, session = ? WHERE job = ? AND number = ?", leg.number, leg.session, job,
               leg.attempt);
  // The files of a leg that was lost while it sent them must not stand for those of the last.
  database.run("DELETE FROM artifacts WHERE job = ? AND attempt = ?", job, leg.attempt);
}

void end_leg(Database& database, JobId job, const Effects::Leg& leg) {
  const protocol::Report& report = *leg.report;
  const Json log_end = member_or(report.details, "log_bytes", Json());
  database.run(
      "UPDATE legs SET state = ?3, cause = ?4, ended_at = ?5, seconds = iif(?6 > 0, ?6, (?5 - started_at) / 1000.0), "
      "setup_seconds = ?7, cpu_seconds = ?8, peak_memory_bytes = ?9, log_end = ?10, compiles = ?11 "
      "WHERE job = ?1 AND session = ?2 AND ended_at IS NULL",
      job, leg.session, to_string(report.state), report.cause ? std::optional(to_string(*report.cause)) : std::nullopt,
      leg.at, report.seconds, report.setup_seconds, report.cpu_seconds, report.peak_memory_bytes,
      log_end.is_number_integer() ? log_end.get<int64_t>() : 0,
      dump_json(member_or(report.details, "compiles", Json::object())));
}

LegRecord read_leg(const Rows& row) {
  LegRecord leg{.number = static_cast<int>(row.integer("number")),
                .helper = row.boolean("helper"),
                .seconds = row.real("seconds"),
                .cpu_seconds = row.real("cpu_seconds"),
                .peak_memory_bytes = row.integer("peak_memory_bytes"),
                .log_end = row.integer("log_end"),
                .compiles = row.decoded("compiles", compile_counts_from_json)};
  leg.compiles.compiled = std::max(leg.compiles.compiled, row.integer("stored"));
  return leg;
}

}  // namespace

void save_leg(Database& database, JobId job, const Effects::Leg& leg) {
  if (leg.report) {
    end_leg(database, job, leg);
  } else {
    begin_leg(database, job, leg);
  }
}

void count_stored_compiles(Database& database, const StoredCompiles& counts) {
  for (const auto& [place, count] : counts) {
    database.run("UPDATE legs SET stored = stored + ? WHERE job = ? AND session = ? AND ended_at IS NULL", count,
                 place.first, place.second);
  }
}

std::vector<LegRecord> ended_legs(Database& database, AttemptKey key) {
  return database
      .query("SELECT * FROM legs WHERE job = ? AND attempt = ? AND ended_at IS NOT NULL ORDER BY number, session",
             key.job, key.attempt)
      .all(read_leg);
}

CompileCounts sum_up_legs(Database& database, protocol::Report& report) {
  const CompileCounts last = compile_counts_from_json(member_or(report.details, "compiles", Json()));
  const auto legs = ended_legs(database, {report.job, report.attempt});
  if (legs.size() < 2) return last;
  CompileCounts all;
  double helper_seconds = 0;
  report.seconds = 0;
  report.cpu_seconds = 0;
  for (const LegRecord& leg : legs) {
    all += leg.compiles;
    (leg.helper ? helper_seconds : report.seconds) += leg.seconds;
    report.cpu_seconds += leg.cpu_seconds;
    report.peak_memory_bytes = std::max(report.peak_memory_bytes, leg.peak_memory_bytes);
  }
  database.run("UPDATE attempts SET helper_seconds = ? WHERE job = ? AND number = ?", helper_seconds, report.job,
               report.attempt);
  const int64_t from_others = std::clamp<int64_t>(last.compiled + last.fetched - all.compiled, 0, last.fetched);
  all.seconds_saved =
      last.seconds_saved * static_cast<double>(from_others) / static_cast<double>(std::max<int64_t>(last.fetched, 1));
  report.details["compiles"] = compile_counts_to_json(all);
  return {.compiled = all.compiled, .fetched = from_others, .uncacheable = last.uncacheable};
}

}  // namespace weft::daemon
