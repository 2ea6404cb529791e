#include "daemon/store/schedule.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "daemon/store/sessions.hpp"

namespace weft::daemon {
namespace {

Json rules_to_json(const matrix::JobRules& rules) {
  Json causes = Json::array();
  for (const Cause cause : rules.allowed_causes) causes.push_back(to_string(cause));
  return {{"pools", rules.pools},
          {"resources", resources_to_json(rules.resources)},
          {"retries", rules.retries},
          {"allow_any_failure", rules.allow_any_failure},
          {"allowed_causes", causes}};
}

matrix::JobRules rules_from_json(const Json& object) {
  matrix::JobRules rules{object.at("pools"), resources_from_json(object.at("resources")), object.at("retries"),
                         object.at("allow_any_failure")};
  for (const auto& cause : object.at("allowed_causes"))
    rules.allowed_causes.push_back(parse_cause(cause.get<std::string>()));
  return rules;
}

// Writes each shared object once, straight into text: 100,000 of them as Json would take far more memory.
template <typename T>
class SharedList {
 public:
  explicit SharedList(Json (*encode)(const T&)) : encode_(encode) {}

  size_t position(const T* object) {
    const auto [entry, added] = positions_.try_emplace(object, positions_.size());
    if (added) text_ += (text_.empty() ? "" : ",") + dump_json(encode_(*object));
    return entry->second;
  }
  const std::string& elements() const { return text_; }

 private:
  Json (*encode_)(const T&);
  std::unordered_map<const T*, size_t> positions_;
  std::string text_;
};

/// What a run's jobs point into.
struct SharedParts {
  std::vector<std::shared_ptr<const Work>> works;
  std::vector<std::shared_ptr<const matrix::JobRules>> rules;
  std::vector<NeedSet> need_sets;
};

SharedParts shared_from_json(const Json& object) {
  SharedParts shared;
  for (const auto& work : object.at("works")) shared.works.push_back(std::make_shared<Work>(work_from_json(work)));
  for (const auto& rules : object.at("rules"))
    shared.rules.push_back(std::make_shared<matrix::JobRules>(rules_from_json(rules)));
  for (const auto& set : object.at("need_sets")) shared.need_sets.push_back({set.get<std::vector<uint32_t>>()});
  return shared;
}

Time time_from_json(const Json& milliseconds) { return Time(Duration(milliseconds.get<int64_t>())); }

Job load_job(const Rows& row, const SharedParts& shared) {
  Job job;
  job.name = row.text("name");
  job.task = row.text("task");
  job.matrix = row.values("matrix");
  row.decoded("plan", [&](const Json& plan) {
    job.work = shared.works.at(plan.at("work"));
    job.rules = shared.rules.at(plan.at("rules"));
    job.needs = plan.at("needs").get<std::vector<uint32_t>>();
    job.share = plan.at("share");
    job.order = plan.at("order");
    job.chain = Duration(plan.at("chain_ms").get<int64_t>());
    job.usual = Duration(plan.at("usual_ms").get<int64_t>());
  });
  job.pool = row.text("pool");
  job.estimate = Duration(row.integer("estimate_ms"));
  job.state = row.state("state");
  job.attempt = static_cast<int>(row.integer("attempt"));
  job.allowed = row.boolean("allowed");
  job.reason = row.text("reason");
  row.decoded("queue", [&](const Json& queue) {
    job.lane = queue.at("lane");
    job.since = time_from_json(member_or<Json>(queue, "since", 0));
    job.not_before = time_from_json(member_or<Json>(queue, "not_before", 0));
    job.retried = member_or(queue, "retried", 0);
    job.leg = member_or(queue, "leg", 1);
    job.between_legs = member_or(queue, "between_legs", 0) != 0;
    job.helpers_wanted = member_or(queue, "helpers", 0);
    if (member_or(queue, "alone", 0) != 0) job.share.clear();
  });
  return job;
}

void load_queue(const Json& queue, Run& run) {
  const Json turns = member_or(queue, "turns", Json::object());
  for (const auto& [pool, turn] : turns.items()) run.turns[pool] = {turn.at(0), time_from_json(turn.at(1))};
  run.failed_starts = member_or(queue, "failed_starts", run.failed_starts);
}

}  // namespace

void insert_run(Database& database, Run& run, const RunFacts& facts, Time now) {
  database.run(
      "INSERT INTO runs (name, repository, commit_id, title, author, pull_request, trusted, params, history_params, "
      "source, warnings, partial, allow_empty, unique_key, digest, state, reason, retries_left, created_at, branch, "
      "base_branch, revision) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      run.name, run.repository,
      run.source.commit.empty() && facts.revision ? facts.revision->commit : run.source.commit, facts.title,
      facts.author, facts.pull_request, run.trusted, dump_json(values_to_json(run.params)),
      dump_json(values_to_json(run.history_params)), dump_json(source_to_json(run.source)), dump_json(facts.warnings),
      facts.partial, run.allow_empty, facts.unique_key, facts.digest, to_string(run.state), run.reason,
      run.retries_left, now, facts.branch, facts.base_branch,
      facts.revision ? std::optional(dump_json(revision_to_json(*facts.revision))) : std::nullopt);
  run.id = database.last_id();
  SharedList<Work> works(work_to_json);
  SharedList<matrix::JobRules> rules(rules_to_json);
  for (Job& job : run.jobs) {
    if (job.needs.empty() && job.state == State::queued) job.since = now;
    Json plan = Json::object();
    plan["work"] = works.position(job.work.get());
    plan["rules"] = rules.position(job.rules.get());
    plan["needs"] = job.needs;
    plan["share"] = job.share;
    plan["order"] = job.order;
    plan["chain_ms"] = job.chain.count();
    plan["usual_ms"] = job.usual.count();
    database.run(
        "INSERT INTO jobs (run, name, task, matrix, plan, pool, estimate_ms, state, queue) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, json_object('lane', ?, 'since', ?))",
        run.id, job.name, job.task, dump_json(values_to_json(job.matrix)), dump_json(plan), job.pool,
        int64_t{job.estimate.count()}, to_string(job.state), int64_t{job.lane}, job.since);
    if (run.first_job == 0) run.first_job = database.last_id();
  }
  Json sets = Json::array();
  for (const NeedSet& set : run.need_sets) sets.push_back(set.jobs);
  database.run("INSERT INTO submissions VALUES (?, ?, ?)", run.id,
               dump_json(matrix::submission_to_json(facts.submission)),
               fmt::format(R"({{"works":[{}],"rules":[{}],"need_sets":{}}})", works.elements(), rules.elements(),
                           dump_json(sets)));
}

matrix::Submission submission_of_run(Database& database, RunId id) {
  Rows row = database.query("SELECT body FROM submissions WHERE run = ?", id);
  return row.next() ? row.decoded("body", matrix::submission_from_json) : matrix::Submission();
}

std::optional<Run> load_run(Database& database, RunId id) {
  Rows row = database.query("SELECT runs.*, shared FROM runs JOIN submissions ON run = id WHERE id = ?", id);
  if (!row.next()) return std::nullopt;
  Run run{.id = id,
          .name = row.text("name"),
          .repository = row.text("repository"),
          .params = row.values("params"),
          .history_params = row.values("history_params"),
          .source = row.decoded("source", source_from_json),
          .trusted = row.boolean("trusted"),
          .allow_empty = row.boolean("allow_empty"),
          .state = row.state("state"),
          .cancelled = row.boolean("cancelled"),
          .reason = row.text("reason"),
          .approved_by = row.text("approved_by"),
          .retries_left = static_cast<int>(row.integer("retries_left")),
          .ended_at = row.time("ended_at")};
  row.decoded("queue", [&](const Json& queue) { load_queue(queue, run); });
  SharedParts shared = row.decoded("shared", shared_from_json);
  run.first_job = database.integer("SELECT min(id) FROM jobs WHERE run = ?", id);
  run.jobs = database.query("SELECT * FROM jobs WHERE run = ? ORDER BY id", id).all([&](const Rows& job) {
    return load_job(job, shared);
  });
  run.need_sets = std::move(shared.need_sets);
  return run;
}

void load_active_runs(Database& database, Scheduler& scheduler) {
  Rows row = database.query(
      "SELECT id FROM runs WHERE state IN ('held', 'queued', 'running') "
      "UNION SELECT run FROM sessions INDEXED BY sessions_open WHERE ended_at IS NULL");
  while (row.next()) {
    const RunId id = row.integer("id");
    if (auto run = load_run(database, id)) scheduler.add_run(std::move(*run), open_sessions(database, id));
  }
}

}  // namespace weft::daemon
