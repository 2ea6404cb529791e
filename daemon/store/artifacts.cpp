#include "daemon/store/artifacts.hpp"

namespace weft::daemon {
namespace {

Artifact read_artifact(const Rows& row) {
  return {row.text("path"), row.integer("size"), row.text("sha256"), row.boolean("executable")};
}

}  // namespace

void insert_artifact(Database& database, AttemptKey key, const Artifact& artifact) {
  database.run("INSERT OR IGNORE INTO artifacts VALUES (?, ?, ?, ?, ?, ?)", key.job, key.attempt, artifact.path,
               artifact.size, artifact.sha256, artifact.executable);
}

std::vector<Artifact> list_artifacts(Database& database, AttemptKey key) {
  return database.query("SELECT * FROM artifacts WHERE job = ? AND attempt = ? ORDER BY path", key.job, key.attempt)
      .all(read_artifact);
}

std::optional<Artifact> find_artifact(Database& database, AttemptKey key, const std::string& path) {
  return database
      .query("SELECT * FROM artifacts WHERE job = ? AND attempt = ? AND path = ?", key.job, key.attempt, path)
      .first(read_artifact);
}

int64_t count_artifacts(Database& database, AttemptKey key) {
  return database.integer("SELECT count(*) FROM artifacts WHERE job = ? AND attempt = ?", key.job, key.attempt);
}

}  // namespace weft::daemon
