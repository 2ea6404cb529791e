#include "daemon/store/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "common/revision.hpp"
#include "daemon/store/history.hpp"
#include "daemon/store/revisions.hpp"
#include "dashboards/reports/standing/packed_tests.hpp"
#include "dashboards/reports/standing/standing.hpp"
#include "dashboards/reports/standing/test_history.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kTrialsJudgedBy = 200;
constexpr size_t kMostTestBytes = 256 << 10;
constexpr size_t kMostInventoryBytes = 256 << 10;

struct StoredTrial {
  reports::Trial trial;
  AttemptKey key;
  Time run_created_at{};
  Time started_at{};
  Time ended_at{};
  std::string base_branch;
  std::optional<int64_t> series;
  bool is_other_code = false;

  // A rerun of an old commit says nothing new of its branch, so the run's time counts.
  auto place() const { return std::tuple(run_created_at, trial.run, key.attempt); }
};

std::string select_trials(std::string_view rest) {
  return fmt::format(
      "SELECT a.job, a.number, a.series, a.code, a.state, a.pool, a.cause, a.evidence, a.details -> 'failed_tests' AS "
      "failed_tests, coalesce(a.details -> 'revision', r.revision) AS revision, r.id AS run, r.created_at, "
      "a.started_at, a.ended_at, "
      "r.commit_id, r.branch, r.base_branch, r.pull_request FROM attempts a JOIN jobs j ON j.id = a.job "
      "JOIN runs r ON r.id = j.run WHERE a.state IN ('passed', 'failed') AND {}",
      rest);
}

Json stored_inventory(Database& database, AttemptKey key) {
  Rows row = database.query("SELECT inventory FROM attempt_lists WHERE job = ? AND attempt = ?", key.job, key.attempt);
  return row.next() ? row.json("inventory") : Json();
}

std::vector<StoredTrial> read_trials(Database& database, Rows rows) {
  return rows.all([&](const Rows& row) {
    const AttemptKey key{row.integer("job"), static_cast<int>(row.integer("number"))};
    const Revision revision = row.decoded("revision", revision_from_json).value_or(Revision());
    return StoredTrial{.trial = {.run = row.integer("run"),
                                 .commit = row.text("commit_id"),
                                 .built = revision.commit,
                                 .edits = revision.changes,
                                 .branch = row.text("branch"),
                                 .pull_request = row.integer("pull_request"),
                                 .pool = row.text("pool"),
                                 .passed = row.state("state") == State::passed,
                                 .cause = row.cause("cause").value_or(Cause::unknown),
                                 .evidence = row.text("evidence"),
                                 .failed_tests = reports::names_in(row.json("failed_tests")),
                                 .inventory = [&database, key] { return stored_inventory(database, key); }},
                       .key = key,
                       .run_created_at = *row.time("created_at"),
                       .started_at = *row.time("started_at"),
                       .ended_at = *row.time("ended_at"),
                       .base_branch = row.text("base_branch"),
                       .series = row.optional_integer("series"),
                       .is_other_code = is_other_code(static_cast<Code>(row.integer("code")))};
  });
}

std::optional<StoredTrial> stored_trial(Database& database, AttemptKey key) {
  auto found = read_trials(database, database.query(select_trials("a.job = ? AND a.number = ?"), key.job, key.attempt));
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

// Those of its task, values and parameters, on any pool and however warm the compile store was.
std::vector<int64_t> series_of_job(Database& database, JobId job) {
  return database
      .query(
          "SELECT s.id FROM jobs j JOIN runs r ON r.id = j.run JOIN series s ON (s.repository, s.spec, s.task, "
          "s.matrix) = (r.repository, r.name, j.task, j.matrix) WHERE j.id = ? AND (SELECT json_group_object(key, "
          "value) FROM json_each(s.params) WHERE key <> ?) = json(r.history_params)",
          job, kWarmSeriesParam)
      .all([](const Rows& row) { return row.integer("id"); });
}

// The trusted attempts that began by `until`, and those of its own run and pull request, which may be untrusted.
std::vector<StoredTrial> trials_around(Database& database, const StoredTrial& own, Time until, size_t most) {
  std::map<decltype(own.place()), StoredTrial> found;
  const auto take = [&](Rows rows) {
    for (StoredTrial& one : read_trials(database, std::move(rows))) {
      const bool is_later_attempt = one.key.job == own.key.job && one.key.attempt >= own.key.attempt;
      if (!one.is_other_code && !is_later_attempt) found.emplace(one.place(), std::move(one));
    }
  };
  for (const int64_t series : series_of_job(database, own.key.job)) {
    take(database.query(select_trials("a.series = ? AND a.started_at <= ? ORDER BY a.started_at DESC LIMIT ?"), series,
                        until, most));
  }
  if (!own.series) take(database.query(select_trials("a.job = ?"), own.key.job));
  if (!own.series && own.trial.pull_request > 0) {
    take(database.query(
        select_trials("a.job IN (SELECT theirs.id FROM jobs mine CROSS JOIN runs own ON own.id = mine.run "
                      "CROSS JOIN runs other INDEXED BY runs_by_pull_request ON other.pull_request = own.pull_request "
                      "CROSS JOIN jobs theirs ON (theirs.run, theirs.name) = (other.id, mine.name) WHERE mine.id = ? "
                      "AND (other.repository, other.name, other.history_params) = (own.repository, own.name, "
                      "own.history_params)) AND a.started_at <= ? ORDER BY a.started_at DESC LIMIT ?"),
        own.key.job, until, most));
  }
  std::vector<StoredTrial> trials;
  trials.reserve(found.size());
  for (auto& [place, one] : found) trials.push_back(std::move(one));
  return trials;
}

void judge_trial(Database& database, const StoredTrial& failure) {
  reports::Trials past;
  for (StoredTrial& one : trials_around(database, failure, failure.ended_at, kTrialsJudgedBy)) {
    // A later run of the base branch may have taken this very change in.
    if (one.place() < failure.place()) past.push_back(std::move(one.trial));
  }
  database.run("UPDATE attempts SET standing = ? WHERE job = ? AND number = ?",
               dump_json(reports::judge_standing(failure.trial, failure.base_branch, past)), failure.key.job,
               failure.key.attempt);
}

void thin_lists(Database& database, int64_t series) {
  database.run(
      "DELETE FROM attempt_lists WHERE rowid IN (SELECT rowid FROM attempt_lists WHERE series = ?1 ORDER BY started_at "
      "DESC LIMIT -1 OFFSET ?2) AND rowid IS NOT (SELECT rowid FROM attempt_lists WHERE series = ?1 AND base_pass "
      "ORDER BY started_at DESC LIMIT 1)",
      series, reports::kTestHistoryLength);
}

reports::Trial with_tests(Database& database, StoredTrial stored) {
  Rows row = database.query("SELECT tests FROM attempt_lists WHERE job = ? AND attempt = ?", stored.key.job,
                            stored.key.attempt);
  if (row.next()) stored.trial.tests = row.text("tests");
  return std::move(stored.trial);
}

}  // namespace

void save_tests(Database& database, AttemptKey key, std::vector<reports::TestTime> tests) {
  if (tests.empty()) return;
  database.run(
      "INSERT INTO attempt_lists (job, attempt, tests) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET tests = ?3",
      key.job, key.attempt, reports::pack_tests(std::move(tests), kMostTestBytes));
}

void save_trial(Database& database, const protocol::Report& report) {
  const AttemptKey key{report.job, report.attempt};
  const Json inventory = report.details.value("inventory", Json());
  if (const std::string text = dump_json(inventory); inventory.is_array() && text.size() <= kMostInventoryBytes) {
    database.run(
        "INSERT INTO attempt_lists (job, attempt, inventory) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET inventory = "
        "?3",
        key.job, key.attempt, text);
  }
  // Most passes have no list, and then nothing is left to do.
  const bool has_lists =
      database.integer("SELECT 1 FROM attempt_lists WHERE job = ? AND attempt = ?", key.job, key.attempt) != 0;
  const auto stored = has_lists || report.state == State::failed ? stored_trial(database, key) : std::nullopt;
  if (!stored) return;
  if (!stored->trial.passed) judge_trial(database, *stored);
  if (!stored->series) return;
  database.run("UPDATE attempt_lists SET series = ?, started_at = ?, base_pass = ? WHERE job = ? AND attempt = ?",
               stored->series, stored->started_at,
               stored->trial.passed && reports::is_on_base(stored->trial, stored->base_branch), key.job, key.attempt);
  if (database.changes() > 0) thin_lists(database, *stored->series);
}

Json base_sizes(Database& database, JobId job) {
  Rows own = database.query("SELECT r.id, r.base_branch FROM jobs j JOIN runs r ON r.id = j.run WHERE j.id = ?", job);
  if (!own.next()) return {};
  std::vector<StoredTrial> measured;
  for (const int64_t series : series_of_job(database, job)) {
    const std::string query = select_trials(
        "a.series = ? AND r.id < ? AND r.pull_request = 0 AND a.details -> '$.check.files' IS NOT NULL "
        "ORDER BY a.started_at DESC LIMIT ?");
    std::ranges::move(read_trials(database, database.query(query, series, own.integer("id"), kTrialsJudgedBy)),
                      std::back_inserter(measured));
  }
  // With no checkout there is no branch, and the last build is the base.
  std::erase_if(measured, [&](const StoredTrial& one) {
    return !one.trial.branch.empty() && !reports::is_on_base(one.trial, own.text("base_branch"));
  });
  if (measured.empty()) return {};
  const AttemptKey key = std::ranges::max(measured, {}, &StoredTrial::place).key;
  Rows row = database.query("SELECT details -> '$.check.files' AS files FROM attempts WHERE job = ? AND number = ?",
                            key.job, key.attempt);
  return row.next() ? row.json("files") : Json();
}

std::optional<reports::Trial> find_trial(Database& database, AttemptKey key) {
  auto stored = stored_trial(database, key);
  return stored ? std::optional(with_tests(database, std::move(*stored))) : std::nullopt;
}

reports::Trials trials_up_to(Database& database, AttemptKey key, size_t most) {
  auto own = stored_trial(database, key);
  if (!own) return {};
  std::vector<StoredTrial> stored = trials_around(database, *own, own->started_at, most);
  std::erase_if(stored, [&](const StoredTrial& one) { return one.place() > own->place(); });
  stored.push_back(std::move(*own));
  reports::Trials trials;
  for (size_t at = stored.size() - std::min(stored.size(), most); at < stored.size(); ++at)
    trials.push_back(with_tests(database, std::move(stored[at])));
  return trials;
}

}  // namespace weft::daemon
