#include "daemon/store/builds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/store/artifacts.hpp"
#include "daemon/store/trials.hpp"

namespace weft::daemon {
namespace {

constexpr int64_t kMostBuildItems = 200'000;
constexpr int64_t kMostBuildBytes = 256 << 20;

struct BuildItem {
  std::string kind;
  std::string key;
  std::string body;
};

std::vector<BuildItem> items_of_upload(const CostUpload& upload) {
  std::vector<BuildItem> items;
  items.reserve(upload.edges.size() + upload.tests.size());
  for (const Edge& edge : upload.edges) items.push_back({"edge", edge.id, dump_json(edge_to_json(edge))});
  for (const auto& test : upload.tests) items.push_back({"test", test.name, dump_json(reports::test_to_json(test))});
  return items;
}

void store_items(Database& database, AttemptKey key, const std::vector<BuildItem>& items) {
  int64_t added = 0;
  int64_t bytes = 0;
  for (const auto& item : items) {
    database.run("INSERT OR IGNORE INTO build_items VALUES (?, ?, ?, ?, ?)", key.job, key.attempt, item.kind, item.key,
                 item.body);
    added += database.changes();
    // The end of an edge replaces its start, but a late repeat of the start must not replace the end.
    if (database.changes() == 0) {
      database.run(
          "UPDATE build_items SET body = ?5 WHERE job = ?1 AND attempt = ?2 AND kind = ?3 AND key = ?4 "
          "AND body != ?5 AND json_type(?5, '$.seconds') IS NOT NULL",
          key.job, key.attempt, item.kind, item.key, item.body);
    }
    bytes += database.changes() * std::ssize(item.body);
  }
  database.run("UPDATE builds SET items = items + ?, bytes = bytes + ? WHERE job = ? AND attempt = ?", added, bytes,
               key.job, key.attempt);
  if (database.integer("SELECT items > ? OR bytes > ? FROM builds WHERE job = ? AND attempt = ?", kMostBuildItems,
                       kMostBuildBytes, key.job, key.attempt) != 0) {
    throw InputError(fmt::format("an attempt may record at most {} commands and tests, in {}", kMostBuildItems,
                                 format_size(kMostBuildBytes)));
  }
}

std::string select_profiles(std::string_view rest) {
  return fmt::format(
      "SELECT b.job, b.attempt, j.run, j.name, r.repository, r.name AS spec, a.state, a.started_at, a.seconds "
      "FROM builds b INDEXED BY builds_profiled CROSS JOIN jobs j ON j.id = b.job CROSS JOIN runs r ON r.id = j.run "
      "CROSS JOIN attempts a ON (a.job, a.number) = (b.job, b.attempt) WHERE b.profiled {}",
      rest);
}

Profile read_profile(const Rows& row) {
  return {.key = {row.integer("job"), static_cast<int>(row.integer("attempt"))},
          .run = row.integer("run"),
          .name = row.text("name"),
          .scope = {row.text("repository"), row.text("spec")},
          .state = row.state("state"),
          .started_at = *row.time("started_at"),
          .seconds = row.optional_real("seconds")};
}

}  // namespace

void store_costs(Store& store, AttemptKey key, const CostUpload& upload) {
  const auto items = items_of_upload(upload);
  const bool profiled = std::ranges::any_of(upload.edges, [](const Edge& edge) { return !edge.front_ends.empty(); });
  store.write(
      [&](Database& database) {
        database.run(
            "INSERT INTO builds (job, attempt, began_at, profiled, planned_compiles, planned_cuda_compiles) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET began_at = ?3, profiled = profiled OR ?4, "
            "planned_compiles = ?5, planned_cuda_compiles = ?6",
            key.job, key.attempt, upload.began_at, profiled, upload.plan.compiles, upload.plan.cuda_compiles);
        store_items(database, key, items);
      },
      Store::Sync::later);
  if (!upload.last) return;
  reports::BuildCosts costs = load_costs(*store.read(), key);
  const std::string summary = dump_json(reports::summary_to_json(reports::summarise(costs.edges)));
  store.write(
      [&](Database& database) {
        database.run("UPDATE builds SET summary = ? WHERE job = ? AND attempt = ?", summary, key.job, key.attempt);
        save_tests(database, key, std::move(costs.tests));
      },
      Store::Sync::later);
}

void store_helper_edges(Store& store, AttemptKey key, Time began_at, const std::vector<Edge>& edges) {
  const auto items = items_of_upload({.edges = edges});
  store.write(
      [&](Database& database) {
        database.run("INSERT OR IGNORE INTO builds (job, attempt, began_at) VALUES (?, ?, ?)", key.job, key.attempt,
                     began_at);
        store_items(database, key, items);
      },
      Store::Sync::later);
}

reports::BuildCosts load_costs(Database& database, AttemptKey key) {
  reports::BuildCosts costs;
  Rows items = database.query("SELECT kind, body FROM build_items WHERE job = ? AND attempt = ?", key.job, key.attempt);
  while (items.next()) {
    const std::string kind = items.text("kind");
    if (kind == "edge") costs.edges.push_back(items.decoded("body", edge_from_json));
    if (kind == "test") costs.tests.push_back(items.decoded("body", reports::test_from_json));
  }
  reports::merge_edges(costs.edges);
  Rows build = database.query(
      "SELECT b.*, min(b.began_at + CAST(a.seconds * 1000 AS INTEGER), a.ended_at) AS watched_until FROM builds b "
      "LEFT JOIN attempts a ON (a.job, a.number) = (b.job, b.attempt) WHERE b.job = ? AND b.attempt = ?",
      key.job, key.attempt);
  if (build.next()) {
    costs.watched_until = build.time("watched_until").value_or(wall_clock());
    costs.plan = {build.integer("planned_compiles"), build.integer("planned_cuda_compiles")};
    if (build.integer("items") > 0 && costs.edges.empty() && costs.tests.empty()) {
      costs.warnings.emplace_back("its records were removed; see `retention` in weftd.yml");
    }
  }
  costs.artifacts = list_artifacts(database, key);
  return costs;
}

std::optional<PreviousBuild> previous_build(Database& database, JobId job) {
  Rows row = database.query(
      "SELECT a.job, a.number, a.seconds, b.began_at FROM jobs j JOIN runs r ON r.id = j.run "
      "JOIN series s ON (s.repository, s.spec, s.task, s.matrix, s.pool, s.params) = "
      "(r.repository, r.name, j.task, j.matrix, j.pool, r.history_params) "
      "JOIN attempts a ON a.series = s.id AND a.clean JOIN builds b ON (b.job, b.attempt) = (a.job, a.number) "
      "WHERE j.id = ? ORDER BY a.started_at DESC LIMIT 1",
      job);
  if (!row.next()) return std::nullopt;
  const AttemptKey key{row.integer("job"), static_cast<int>(row.integer("number"))};
  return PreviousBuild{row.real("seconds"), *row.time("began_at"), load_costs(database, key).edges};
}

std::vector<Profile> list_profiles(Database& database, const RunScope& scope, int64_t most) {
  return database
      .query(select_profiles("AND r.trusted AND NOT r.expired AND ?1 IN ('', r.repository) AND ?2 IN ('', r.name) "
                             "ORDER BY b.job DESC, b.attempt DESC LIMIT ?3"),
             scope.repository, scope.name, most)
      .all(read_profile);
}

std::optional<Profile> newest_profile_of(Database& database, JobId job) {
  return database.query(select_profiles("AND b.job = ? ORDER BY b.attempt DESC"), job).first(read_profile);
}

}  // namespace weft::daemon
