#include "daemon/store/imports.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/base/refusal.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {
namespace {

ImportState read_import_state(const Rows& row) {
  using enum ImportState;
  for (const ImportState state : {running, following, done, stopped, failed}) {
    if (row.text("state") == to_string(state)) return state;
  }
  throw DamagedStore("an import has the unknown state " + row.text("state"));
}

ImportRecord read_import(const Rows& row) {
  return {.id = row.integer("id"),
          .provider = row.text("provider"),
          .subject = row.text("subject"),
          .options = row.decoded("options", import_options_from_json),
          .state = read_import_state(row),
          .message = row.text("message"),
          .began_at = *row.time("began_at"),
          .reached = *row.time("reached"),
          .floor = *row.time("floor"),
          .runs = row.integer("runs"),
          .jobs = row.integer("jobs"),
          .logs = row.integer("logs")};
}

int64_t jobs_of_keyed_run(Database& database, const std::string& key) {
  return database.integer("SELECT count(*) FROM runs r JOIN jobs ON run = r.id WHERE unique_key = ?", key);
}

}  // namespace

Json import_options_to_json(const ImportOptions& options) {
  return {{"since", options.since},
          {"workflow", options.workflow},
          {"axes", options.axes},
          {"logs", options.logs},
          {"follow", options.follow},
          {"api_url", options.api_url},
          {"repository", options.repository}};
}

ImportOptions import_options_from_json(const Json& object) {
  return {.since = member_or(object, "since", ImportOptions().since),
          .workflow = member_or<std::string>(object, "workflow", ""),
          .axes = member_or(object, "axes", std::vector<std::string>()),
          .logs = member_or(object, "logs", false),
          .follow = member_or(object, "follow", false),
          .api_url = member_or<std::string>(object, "api_url", ""),
          .repository = member_or<std::string>(object, "repository", "")};
}

std::string to_string(ImportState state) {
  constexpr std::array kNames{"running", "following", "done", "stopped", "failed"};
  return kNames[static_cast<size_t>(state)];
}

std::string ImportRecord::key_prefix() const { return fmt::format("{} {}/", provider, lower(subject)); }

ImportRecord require_import(Database& database, int64_t id) {
  Rows row = database.query("SELECT * FROM imports WHERE id = ?", id);
  if (row.next()) return read_import(row);
  throw Refusal(Refusal::Why::not_found, fmt::format("there is no import {}; `weft import` lists them", id));
}

std::vector<ImportRecord> list_imports(Database& database) {
  return database.query("SELECT * FROM imports ORDER BY id").all(read_import);
}

int64_t save_import_order(Database& database, const ImportRecord& order, Time now) {
  database.run(
      "INSERT INTO imports (provider, subject, options, state, began_at, reached, floor, next_floor) "
      "VALUES (?, ?, '', 'done', 0, 0, 0, 0) ON CONFLICT DO NOTHING",
      order.provider, order.subject);
  const int64_t id =
      database.integer("SELECT id FROM imports WHERE provider = ? AND subject = ?", order.provider, order.subject);
  database.run(
      "UPDATE imports SET options = ?2, began_at = ?3, reached = ?3, next_floor = ?3, floor = ?4 "
      "WHERE id = ?1 AND (options <> ?2 OR state IN ('done', 'following'))",
      id, dump_json(import_options_to_json(order.options)), now, order.floor);
  database.run("UPDATE imports SET state = 'running', message = '' WHERE id = ?", id);
  return id;
}

void save_import_state(Database& database, int64_t id, ImportState state, const std::string& message) {
  database.run("UPDATE imports SET state = ?, message = ? WHERE id = ? AND state IN ('running', 'following')",
               to_string(state), message, id);
}

void begin_following_pass(Database& database, int64_t id, Time now, Time since, Duration look_back) {
  database.run(
      "UPDATE imports SET state = 'running', floor = max(?3, min(next_floor, began_at - ?4)), began_at = ?2, "
      "reached = ?2, next_floor = ?2 WHERE id = ?1 AND state = 'following'",
      id, now, since, int64_t{look_back.count()});
}

void save_import_progress(Database& database, int64_t id, Time began_at, Time reached) {
  database.run("UPDATE imports SET reached = ? WHERE id = ? AND began_at = ?", reached, id, began_at);
}

void lower_next_floor(Database& database, int64_t id, Time floor) {
  database.run("UPDATE imports SET next_floor = min(next_floor, ?) WHERE id = ?", floor, id);
}

RunId save_imported_run(Database& database, int64_t id, const RecordedRun& run) {
  const std::string& key = *run.unique_key;
  const int new_runs = find_keyed_run(database, key) ? 0 : 1;
  const int64_t jobs_before = jobs_of_keyed_run(database, key);
  const RunId recorded = record_run(database, run);
  database.run("UPDATE imports SET runs = runs + ?, jobs = jobs + ?, message = '' WHERE id = ?", new_runs,
               jobs_of_keyed_run(database, key) - jobs_before, id);
  return recorded;
}

std::vector<UnreadLog> unread_logs(Database& database, RunId run) {
  return database
      .query(
          "SELECT job, number, details ->> 'provider_log' AS log FROM jobs JOIN attempts ON job = jobs.id "
          "WHERE run = ? AND log IS NOT NULL",
          run)
      .all([](const Rows& row) {
        return UnreadLog{{row.integer("job"), static_cast<int>(row.integer("number"))}, row.text("log")};
      });
}

void save_imported_log(Database& database, int64_t id, AttemptKey key, const protocol::Report& found, bool fetched) {
  // The provider's own verdict on a time limit or a lost runner is a fact, and outranks the log's text.
  database.run(
      "UPDATE attempts SET cause = ?3, retry = ?4, advice = ?5, evidence = iif(?3 = 'unknown', evidence, ?6) "
      "WHERE job = ?1 AND number = ?2 AND cause = 'unknown'",
      key.job, key.attempt, to_string(*found.cause), found.retry, found.advice, found.evidence);
  database.run(
      "UPDATE attempts SET expired = 0, details = json_patch(json_remove(details, '$.provider_log'), ?) "
      "WHERE job = ? AND number = ?",
      dump_json(found.details), key.job, key.attempt);
  database.run("UPDATE runs SET expired = 0, stored_bytes = NULL WHERE id = (SELECT run FROM jobs WHERE id = ?)",
               key.job);
  database.run("UPDATE imports SET logs = logs + ? WHERE id = ?", fetched, id);
}

ImportFindings findings_of_import(Database& database, const ImportRecord& import) {
  const std::string from =
      "FROM runs r JOIN jobs j ON run = r.id JOIN attempts a ON job = j.id "
      "WHERE unique_key > ?1 AND unique_key < ?1 || '~' ";
  ImportFindings findings;
  Rows cause = database.query("SELECT cause, count(*) AS attempts, sum(seconds) AS total " + from +
                                  "AND cause IS NOT NULL GROUP BY cause ORDER BY total DESC",
                              import.key_prefix());
  while (cause.next())
    findings.causes.push_back({*cause.cause("cause"), cause.integer("attempts"), cause.real("total")});
  Rows job = database.query("SELECT r.name AS workflow, j.name, count(*) AS attempts, avg(seconds) AS mean " + from +
                                "AND clean GROUP BY r.name, j.name ORDER BY mean DESC LIMIT 10",
                            import.key_prefix());
  while (job.next())
    findings.slowest.push_back({job.text("workflow"), job.text("name"), job.integer("attempts"), job.real("mean")});
  return findings;
}

}  // namespace weft::daemon
