#include "daemon/store/keyed_results.hpp"

#include <fmt/format.h>

#include "daemon/store/artifacts.hpp"
#include "daemon/store/attempts.hpp"
#include "matrix/planning/reuse_key.hpp"

namespace weft::daemon {
namespace {

std::vector<KeyedResult> newest_keyed_results(Database& database, std::string_view column, const std::string& value) {
  const std::string query = fmt::format(
      "SELECT k.job, k.attempt, k.parts, j.run, a.state, a.seconds, a.details -> 'check' AS found FROM keyed_results k "
      "JOIN jobs j ON j.id = k.job JOIN attempts a ON (a.job, a.number) = (k.job, k.attempt) WHERE k.{} = ? "
      "ORDER BY k.id DESC LIMIT 64",
      column);
  return database.query(query, value).all([](const Rows& row) {
    return KeyedResult{.attempt = {row.integer("job"), static_cast<int>(row.integer("attempt"))},
                       .run = row.integer("run"),
                       .passed = row.state("state") == State::passed,
                       .seconds = row.real("seconds"),
                       .parts = row.decoded("parts", [](const Json& parts) { return parts.get<KeyParts>(); }),
                       .check = row.json("found")};
  });
}

}  // namespace

std::vector<KeyedResult> results_with_key(Database& database, const std::string& key) {
  return newest_keyed_results(database, "key", key);
}

std::vector<KeyedResult> results_of_jobs_named(Database& database, const std::string& name) {
  return newest_keyed_results(database, "name", name);
}

void add_inputs(Database& database, const std::vector<Need>& needs, KeyParts& parts) {
  for (const Need& need : needs)
    matrix::add_input(parts, need.name, list_artifacts(database, {need.job, newest_ended_attempt(database, need.job)}));
}

void save_keyed_result(Database& database, AttemptKey attempt, const std::string& name, const KeyParts& parts) {
  database.run("INSERT INTO keyed_results (job, attempt, name, key, parts) VALUES (?, ?, ?, ?, ?)", attempt.job,
               attempt.attempt, name, matrix::key_of(parts), dump_json(parts));
}

void save_reuse(Database& database, AttemptKey attempt, const Reused& reused) {
  database.run("UPDATE attempts SET reused_job = ?, reused_attempt = ? WHERE job = ? AND number = ?",
               reused.original.job, reused.original.attempt, attempt.job, attempt.attempt);
  for (const Artifact& artifact : reused.artifacts) insert_artifact(database, attempt, artifact);
}

}  // namespace weft::daemon
