#include "daemon/store/sessions.hpp"

namespace weft::daemon {
namespace {

Session::Phase read_phase(const Rows& row) {
  using enum Session::Phase;
  for (const Session::Phase phase : {starting, running, closing, ended}) {
    if (row.text("state") == to_string(phase)) return phase;
  }
  throw DamagedStore("a session has the unknown state " + row.text("state"));
}

Session read_session(const Rows& row) {
  return {.id = row.integer("id"),
          .run = row.integer("run"),
          .pool = row.text("pool"),
          .lane = static_cast<uint32_t>(row.integer("lane")),
          .key = row.text("key"),
          .phase = read_phase(row),
          .handle = row.text("handle"),
          .url = row.text("url"),
          .instance = row.text("instance"),
          .runner = row.decoded("runner", runner_from_json),
          .job = row.integer("job"),
          .carried = static_cast<int>(row.integer("carried")),
          .lost = row.boolean("lost"),
          .reason = row.text("reason"),
          .created_at = *row.time("created_at"),
          .started_at = row.time("started_at"),
          .joined_at = row.time("joined_at"),
          .ended_at = row.time("ended_at"),
          .cancel_by = row.time("cancel_by"),
          .helps = row.integer("helps")};
}

CarriedAttempt read_carried(const Rows& row) {
  return {.session = row.integer("session"),
          .key = {row.integer("job"), static_cast<int>(row.integer("number"))},
          .name = row.text("name"),
          .state = row.state("state"),
          .cause = row.cause("cause"),
          .queued_at = *row.time("queued_at"),
          .started_at = *row.time("started_at"),
          .ended_at = row.time("ended_at"),
          .setup_seconds = row.optional_real("setup_seconds"),
          .leg = static_cast<int>(row.integer("leg")),
          .helper = row.boolean("helper")};
}

}  // namespace

Json runner_to_json(const std::optional<RunnerFacts>& runner) {
  if (!runner) return Json::object();
  Json object = resources_to_json(runner->resources);
  object["host"] = runner->host;
  object["platform"] = runner->platform;
  return object;
}

std::optional<RunnerFacts> runner_from_json(const Json& object) {
  if (object.empty()) return std::nullopt;
  return RunnerFacts{member_or<std::string>(object, "host", ""), member_or<std::string>(object, "platform", ""),
                     resources_from_json(object)};
}

void save_session(Database& database, const Session& session) {
  database.run(
      "INSERT INTO sessions (id, run, pool, lane, key, state, handle, url, instance, runner, job, carried, lost, "
      "reason, created_at, started_at, joined_at, cancel_by, helps) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19) "
      "ON CONFLICT (id) DO UPDATE SET state = ?6, handle = ?7, url = ?8, instance = ?9, runner = ?10, job = ?11, "
      "carried = ?12, lost = ?13, reason = ?14, started_at = ?16, joined_at = ?17, cancel_by = ?18",
      session.id, session.run, session.pool, int64_t{session.lane}, session.key, to_string(session.phase),
      session.handle, session.url, session.instance, dump_json(runner_to_json(session.runner)), session.job,
      session.carried, session.lost, session.reason, session.created_at, session.started_at, session.joined_at,
      session.cancel_by, session.helps);
  // Apart, since writing an indexed column costs a page in every commit.
  if (session.ended_at) database.run("UPDATE sessions SET ended_at = ? WHERE id = ?", session.ended_at, session.id);
}

SessionId last_session_id(Database& database) {
  return database.integer("SELECT seq FROM sqlite_sequence WHERE name = 'sessions'");
}

std::optional<std::string> key_for_bare_token(Database& database, SessionId id) {
  return database.query("SELECT key FROM sessions WHERE id = ? AND bare_token", id).first([](const Rows& row) {
    return row.text("key");
  });
}

std::vector<Session> open_sessions(Database& database, RunId run) {
  return database.query("SELECT * FROM sessions INDEXED BY sessions_open WHERE ended_at IS NULL AND run = ?", run)
      .all(read_session);
}

std::vector<Session> list_sessions(Database& database, RunId run, SessionId after, int64_t most) {
  return database.query("SELECT * FROM sessions WHERE run = ? AND id > ? ORDER BY id LIMIT ?", run, after, most)
      .all(read_session);
}

std::vector<Session> ended_sessions(Database& database, const std::string& pool, int64_t most) {
  return database
      .query("SELECT * FROM sessions WHERE pool = ? AND ended_at IS NOT NULL ORDER BY id DESC LIMIT ?", pool, most)
      .all(read_session);
}

std::vector<CarriedAttempt> carried_attempts(Database& database, RunId run, SessionId first, SessionId last) {
  // An attempt that has legs is shown by those.
  constexpr std::string_view kCarried = R"(
    SELECT session, job, number, name, a.state, cause, queued_at, started_at, ended_at, setup_seconds, 1 AS leg,
           0 AS helper, a.id AS position
    FROM jobs j JOIN attempts a ON job = j.id
    WHERE run = ?1 AND session BETWEEN ?2 AND ?3
      AND NOT EXISTS (SELECT 1 FROM legs l WHERE l.job = a.job AND l.attempt = a.number)
    UNION ALL
    SELECT l.session, l.job, l.attempt, name, l.state, l.cause, l.queued_at, l.started_at, l.ended_at, l.setup_seconds,
           l.number, l.helper, a.id
    FROM jobs j JOIN legs l ON l.job = j.id JOIN attempts a ON a.job = l.job AND a.number = l.attempt
    WHERE run = ?1 AND l.session BETWEEN ?2 AND ?3
    ORDER BY started_at, position)";
  return database.query(kCarried, run, first, last).all(read_carried);
}

}  // namespace weft::daemon
