#include "daemon/api/views/runs.hpp"

#include "daemon/api/views/members.hpp"
#include "dashboards/reports/standing/standing.hpp"

namespace weft::daemon {
namespace {

Json counts_view(const RunRecord& run) {
  Json counts = Json::object();
  for (size_t state = 0; state < run.counts.size(); ++state)
    counts[to_string(static_cast<State>(state))] = run.counts[state];
  return counts;
}

void add_outcome(Json& view, const AttemptOutcome& outcome, std::optional<Time> queued_at,
                 std::optional<Time> started_at) {
  add_members(view, {{"session", or_null(outcome.session)},
                     {"exit_code", or_null(outcome.exit_code)},
                     {"cause", shown(outcome.cause)},
                     {"retry", outcome.retry},
                     {"evidence", shown(outcome.evidence)},
                     {"advice", shown(outcome.advice)},
                     {"rescued", outcome.rescued},
                     {"other_code", is_other_code(outcome.code)},
                     {"queued_at", shown(queued_at)},
                     {"started_at", shown(started_at)},
                     {"ended_at", shown(outcome.ended_at)},
                     {"seconds", or_null(outcome.seconds)},
                     {"setup_seconds", or_null(outcome.setup_seconds)},
                     {"cpu_seconds", or_null(outcome.cpu_seconds)},
                     {"peak_memory_bytes", or_null(outcome.peak_memory_bytes)},
                     {"legs", started_at ? outcome.legs : 0},
                     {"helpers", outcome.helpers},
                     {"reused_from", or_null(outcome.reused_from)},
                     {"compiles", outcome.compiles ? compile_counts_to_json(*outcome.compiles) : Json()}});
  if (outcome.breaches.is_array()) view["breaches"] = outcome.breaches;
  view.update(outcome.standing.is_object() ? outcome.standing : reports::no_standing());
}

Json obstacle_view(const JobRecord& job) {
  return {{"id", job.id},
          {"name", job.name},
          {"state", to_string(job.state)},
          {"cause", job.outcome ? shown(job.outcome->cause) : Json()}};
}

Json carried_view(const CarriedAttempt& attempt) {
  return {{"job", attempt.key.job},
          {"name", attempt.name},
          {"number", attempt.key.attempt},
          {"state", to_string(attempt.state)},
          {"cause", shown(attempt.cause)},
          {"queued_at", shown(attempt.queued_at)},
          {"started_at", shown(attempt.started_at)},
          {"ended_at", shown(attempt.ended_at)},
          {"setup_seconds", or_null(attempt.setup_seconds)},
          {"session", attempt.session},
          {"leg", attempt.leg},
          {"helper", attempt.helper}};
}

}  // namespace

Json run_view(const RunRecord& run, const std::string& url) {
  return object_of({{"id", run.id},
                    {"origin", run.origin},
                    {"name", run.name},
                    {"state", to_string(run.state)},
                    {"reason", shown(run.reason)},
                    {"repository", shown(run.repository)},
                    {"commit", shown(run.commit)},
                    {"branch", shown(run.branch)},
                    {"revision", run.revision ? revision_to_json(*run.revision) : Json()},
                    {"title", shown(run.title)},
                    {"author", shown(run.author)},
                    {"pull_request", unless_zero(run.pull_request)},
                    {"trusted", run.trusted},
                    {"approved_by", shown(run.approved_by)},
                    {"params", values_to_json(run.params)},
                    {"source", source_to_json(run.source)},
                    {"partial", run.partial},
                    {"warnings", run.warnings},
                    {"counts", counts_view(run)},
                    {"created_at", shown(run.created_at)},
                    {"ended_at", shown(run.ended_at)},
                    {"seconds", run.ended_at ? Json(to_seconds(*run.ended_at - run.created_at)) : Json()},
                    {"job_count", run.job_count()},
                    {"url", run_url(url, run.id)}});
}

Json whole_run_view(Database& database, RunId id, const std::string& url) {
  Json view = run_view(require_run(database, id), url);
  view["jobs"] = list_of(list_jobs(database, id, 0, INT64_MAX), [](const JobRecord& job) { return job_view(job, {}); });
  return view;
}

Json gate_view(const Gate& gate, const std::string& url) {
  return {{"passed", gate.passed},          {"run", gate.run},
          {"state", to_string(gate.state)}, {"detail", gate.detail},
          {"url", run_url(url, gate.run)},  {"jobs", list_of(gate.jobs, obstacle_view)}};
}

Json needs_view(const RunNeeds& needs) {
  const auto waiter_view = [](const RunNeeds::Waiter& waiter) {
    return Json{{"id", waiter.job}, {"needs", waiter.sets}};
  };
  return object_of({{"sets", needs.sets}, {"jobs", list_of(needs.waiters, waiter_view)}});
}

Json job_view(const JobRecord& job, Json progress) {
  Json view = object_of({{"id", job.id},
                         {"run", job.run},
                         {"name", job.name},
                         {"task", job.task},
                         {"matrix", values_to_json(job.matrix)},
                         {"state", to_string(job.state)},
                         {"reason", shown(job.reason)},
                         {"allowed_failure", job.allowed},
                         {"attempt", job.attempt},
                         {"pool", job.pool}});
  if (job.outcome) {
    add_outcome(view, *job.outcome, job.outcome->queued_at, job.outcome->started_at);
  } else {
    add_outcome(view, {}, job.ready_at, std::nullopt);
  }
  const bool has_warnings = job.outcome && !job.outcome->warnings.is_null();
  add_members(view, {{"warnings", has_warnings ? job.outcome->warnings : Json::array()},
                     {"estimate_seconds", shown(job.estimate)},
                     {"usual_seconds", shown(job.usual)},
                     {"progress", job.state == State::running ? std::move(progress) : Json()}});
  return view;
}

Json attempt_view(const AttemptRecord& attempt) {
  Json view = object_of({{"number", attempt.number}, {"state", to_string(attempt.state)}, {"pool", attempt.pool}});
  add_outcome(view, attempt, attempt.queued_at, attempt.started_at);
  view["runner"] = runner_to_json(attempt.runner);
  if (attempt.expired) view["log_expired"] = true;
  if (attempt.expired_bytes) view["expired_artifact_bytes"] = *attempt.expired_bytes;
  // An agent wrote these, so they replace nothing.
  for (const auto& [name, value] : attempt.details.items()) view.emplace(name, Json(value));
  return view;
}

Json session_view(const Session& session, const PoolConfig* pool, const std::vector<CarriedAttempt>& carried) {
  return {{"id", session.id},
          {"run", session.run},
          {"pool", session.pool},
          {"state", to_string(session.phase)},
          {"url", shown(session.url)},
          {"runner", runner_to_json(session.runner)},
          {"helps", unless_zero(session.helps)},
          {"lost", session.lost},
          {"reason", shown(session.reason)},
          {"created_at", shown(session.created_at)},
          {"started_at", shown(session.started_at)},
          {"joined_at", shown(session.joined_at)},
          {"ended_at", shown(session.ended_at)},
          {"cap_seconds", pool != nullptr && pool->cap ? shown(*pool->cap) : Json()},
          {"attempts", list_of(carried, carried_view)}};
}

}  // namespace weft::daemon
