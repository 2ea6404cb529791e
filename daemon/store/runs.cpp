#include "daemon/store/runs.hpp"

#include <fmt/format.h>

#include <numeric>

#include "daemon/base/refusal.hpp"

namespace weft::daemon {
namespace {

std::string select_runs(std::string_view rest) {
  return fmt::format(
      "SELECT id, origin, name, state, reason, repository, commit_id, branch, revision, title, author, pull_request, "
      "trusted, "
      "approved_by, params, source, partial, warnings, counts, created_at, ended_at FROM runs {}",
      rest);
}

std::array<int64_t, 7> counts_from_json(const Json& object) {
  std::array<int64_t, 7> counts{};
  for (const auto& [state, count] : object.items()) counts[static_cast<size_t>(parse_state(state))] = count;
  return counts;
}

RunRecord read_run(const Rows& row) {
  return {.id = row.integer("id"),
          .origin = row.text("origin"),
          .name = row.text("name"),
          .state = row.state("state"),
          .reason = row.text("reason"),
          .repository = row.text("repository"),
          .commit = row.text("commit_id"),
          .branch = row.text("branch"),
          .revision = row.decoded("revision", revision_from_json),
          .title = row.text("title"),
          .author = row.text("author"),
          .pull_request = row.integer("pull_request"),
          .trusted = row.boolean("trusted"),
          .approved_by = row.text("approved_by"),
          .params = row.values("params"),
          .source = row.decoded("source", source_from_json),
          .partial = row.boolean("partial"),
          .warnings = row.list<std::string>("warnings"),
          .counts = row.decoded("counts", counts_from_json),
          .created_at = *row.time("created_at"),
          .ended_at = row.time("ended_at")};
}

}  // namespace

int64_t RunRecord::job_count() const { return std::accumulate(counts.begin(), counts.end(), int64_t{0}); }

RunRecord require_run(Database& database, RunId id) {
  Rows row = database.query(select_runs("WHERE id = ?"), id);
  if (row.next()) return read_run(row);
  throw Refusal(Refusal::Why::not_found, fmt::format("there is no run {}; `weft status` lists them", id));
}

Json event_of_run(Database& database, RunId id) {
  Rows row = database.query("SELECT coalesce(body -> 'event', '{}') AS event FROM submissions WHERE run = ?", id);
  return row.next() ? row.json("event") : Json::object();
}

std::vector<RunRecord> list_runs(Database& database, const RunFilter& filter, std::optional<RunId> after,
                                 int64_t most) {
  // Only the conditions that apply are written, so that SQLite can choose an index for them.
  std::string conditions = "WHERE (created_at, id) < (?1, ?2)";
  if (filter.state) conditions += " AND state = ?3";
  const auto matches = [&](std::string_view column, int value) {
    return filter.by_part ? fmt::format(" AND instr(lower({}), lower(?{}))", column, value)
                          : fmt::format(" AND {} = ?{}", column, value);
  };
  if (!filter.name.empty()) conditions += matches(filter.by_part ? "name || char(10) || title" : "name", 4);
  if (!filter.repository.empty()) conditions += matches("repository", 5);
  if (!filter.author.empty()) conditions += matches("author", 6);
  if (filter.pull_request) conditions += " AND pull_request = ?7";
  if (!filter.commit.empty()) conditions += " AND commit_id BETWEEN ?8 AND ?8 || '~'";
  if (!filter.origin.empty()) conditions += " AND origin = ?9";
  if (!filter.branch.empty()) conditions += " AND branch = ?10";
  if (filter.since != Time()) conditions += " AND created_at >= ?11";
  const int64_t before = after ? database.integer("SELECT created_at FROM runs WHERE id = ?", after) : INT64_MAX;
  return database
      .query(select_runs(conditions + " ORDER BY created_at DESC, id DESC LIMIT ?12"), before,
             after.value_or(INT64_MAX), filter.state ? to_string(*filter.state) : "", filter.name, filter.repository,
             filter.author, filter.pull_request, filter.commit, filter.origin, filter.branch, filter.since, most)
      .all(read_run);
}

RunId newest_ended_run(Database& database, const RunScope& scope) {
  return database.integer(
      "SELECT id FROM runs WHERE ended_at IS NOT NULL AND ?1 IN ('', repository) AND ?2 IN ('', name) "
      "ORDER BY created_at DESC, id DESC LIMIT 1",
      scope.repository, scope.name);
}

std::optional<KeyedRun> find_keyed_run(Database& database, const std::string& unique_key) {
  Rows row = database.query("SELECT id, digest FROM runs WHERE unique_key = ?", unique_key);
  if (!row.next()) return std::nullopt;
  return KeyedRun{row.integer("id"), row.text("digest")};
}

std::vector<RunRecord> runs_of_pull_request(Database& database, const std::string& repository, int64_t number) {
  return database
      .query(select_runs("INDEXED BY runs_by_pull_request WHERE pull_request = ? AND repository = ? COLLATE NOCASE "
                         "AND origin = 'weft' ORDER BY id"),
             number, repository)
      .all(read_run);
}

std::vector<PullRequest> pull_requests_with_held_runs(Database& database) {
  return database.query("SELECT DISTINCT repository, pull_request FROM runs WHERE state = 'held' AND pull_request > 0")
      .all([](const Rows& row) { return PullRequest{row.text("repository"), row.integer("pull_request")}; });
}

}  // namespace weft::daemon
