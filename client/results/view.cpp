#include "client/results/view.hpp"

#include <algorithm>
#include <map>

#include "common/revision.hpp"
#include "dashboards/reports/standing/standing.hpp"

namespace weft::client::results {
namespace {

Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json unless_zero(int64_t number) { return number == 0 ? Json() : Json(number); }

std::string advice_on(const std::string& problem) {
  static const std::map<std::string, std::string> advice{
      {"missing", "Its row did not run, or its results were not uploaded or downloaded. Read that row's log."},
      {"cut", "Read its row's log at the provider, and run the row again."},
      {"unfinished", "Call weft again with the same --cache until it no longer exits with 75."},
      {"damaged", "Run its row again."},
      {"commit", "Check out one commit in every job, and start with an empty results folder."},
      {"spec", "Give every job the same spec and event, and start with an empty results folder."},
      {"params", "Give every row and the gate the same -p."},
      {"inputs", "Run it again."}};
  return advice.at(problem);
}

Json outcome_view(const Attempt* attempt) {
  Json view = Json::object();
  for (const char* name : {"session", "exit_code", "cause", "evidence", "advice", "queued_at", "started_at", "ended_at",
                           "seconds", "setup_seconds", "cpu_seconds", "peak_memory_bytes", "compiles"})
    view[name] = nullptr;
  view.update(Json{{"retry", false}, {"rescued", false}, {"other_code", false}, {"legs", 0}, {"helpers", 0}});
  view["warnings"] = Json::array();
  view["reused_from"] = nullptr;
  view.update(reports::no_standing());
  if (attempt == nullptr) return view;
  const Record& record = attempt->record;
  const protocol::Report& report = record.report;
  view.update(Json{{"exit_code", or_null(report.exit_code)},
                   {"cause", report.cause ? Json(to_string(*report.cause)) : Json()},
                   {"evidence", unless_empty(report.evidence)},
                   {"advice", unless_empty(report.advice)},
                   {"queued_at", format_time(record.started_at)},
                   {"started_at", format_time(record.started_at)},
                   {"ended_at", format_time(record.ended_at)},
                   {"seconds", report.seconds},
                   {"setup_seconds", report.setup_seconds},
                   {"cpu_seconds", report.cpu_seconds},
                   {"peak_memory_bytes", report.peak_memory_bytes},
                   {"compiles", member_or(report.details, "compiles", Json())},
                   {"retry", report.retry},
                   {"rescued", report.rescued},
                   {"legs", attempt->legs},
                   {"warnings", report.details.at("warnings")}});
  if (const Json breaches = report.details.value("breaches", Json()); breaches.is_array()) view["breaches"] = breaches;
  return view;
}

Json attempt_view(const Attempt& attempt, size_t number) {
  const Record& record = attempt.record;
  Json view{{"number", number}, {"state", to_string(record.report.state)}, {"pool", record.pool}};
  view.update(outcome_view(&attempt));
  view.update(Json{{"runner", record.runner},
                   {"folder", attempt.place.string()},
                   {"artifacts", Json::array()},
                   {"costs", record.costs},
                   {"warm", attempt.own.is_warm()}});
  for (const Artifact& artifact : record.artifacts) view["artifacts"].push_back(artifact_to_json(artifact));
  // The job's runner wrote these, so they replace nothing.
  for (const auto& [name, value] : record.report.details.items()) view.emplace(name, Json(value));
  return view;
}

Json job_view(const Entry& entry, size_t id, const Origin& origin) {
  static const Record kNone;
  const Record& last = entry.attempts.empty() ? kNone : entry.attempts.back().record;
  const matrix::PlannedJob* planned = entry.planned;
  const Attempt* counted = entry.counted();
  Json view{{"id", id},
            {"run", unless_zero(origin.number)},
            {"name", entry.name},
            {"task", planned != nullptr ? planned->task : last.task},
            {"matrix", values_to_json(planned != nullptr ? planned->matrix : last.matrix)},
            {"state", to_string(entry.state)},
            {"reason", unless_empty(entry.reason)},
            {"allowed_failure", entry.allowed_failure},
            {"attempt", entry.attempts.size()},
            {"pool", planned != nullptr && entry.attempts.empty() ? planned->pool : last.pool}};
  view.update(outcome_view(counted));
  view.update(Json{{"estimate_seconds", nullptr},
                   {"usual_seconds", nullptr},
                   {"progress", nullptr},
                   {"problem", unless_empty(entry.problem)},
                   {"log", counted != nullptr ? Json((counted->place / kLogFile).string()) : Json()},
                   {"attempts", Json::array()}});
  if (!entry.problem.empty()) {
    const bool is_lost = entry.problem == "missing" || entry.problem == "cut";
    view["cause"] = to_string(is_lost                         ? Cause::runner_lost
                              : entry.problem == "unfinished" ? Cause::session_cap
                                                              : Cause::unknown);
    view["evidence"] = entry.evidence;
    view["advice"] = advice_on(entry.problem);
    view["other_code"] = entry.problem == "commit";
  }
  for (size_t at = 0; at < entry.attempts.size(); ++at)
    view["attempts"].push_back(attempt_view(entry.attempts[at], at + 1));
  return view;
}

// Those that the jobs had, whatever the gate's own checkout has. What a workflow's earlier steps edit belongs to its
// commit.
std::string local_changes(const std::vector<const Entry*>& entries) {
  for (const Entry* entry : entries) {
    const Attempt* last = entry->counted();
    if (last != nullptr && last->record.origin.number == 0 && !last->record.origin.changes.empty())
      return last->record.origin.changes;
  }
  return "";
}

}  // namespace

Json run_view(const Origin& origin, const std::vector<const Entry*>& entries, bool allow_empty) {
  Json counts = Json::object();
  for (int state = 0; state <= static_cast<int>(State::skipped); ++state) {
    counts[to_string(static_cast<State>(state))] =
        std::ranges::count(entries, static_cast<State>(state), &Entry::state);
  }
  Json jobs = Json::array();
  Time began = Time::max();
  Time ended = Time::min();
  for (const Entry* entry : entries) {
    jobs.push_back(job_view(*entry, jobs.size() + 1, origin));
    for (const Attempt& attempt : entry->attempts) {
      began = std::min(began, attempt.record.started_at);
      ended = std::max(ended, attempt.record.ended_at);
    }
  }
  if (began > ended) began = ended = wall_clock();
  const bool is_void = entries.empty() && !allow_empty;
  const bool passed = !is_void && std::ranges::all_of(entries, &Entry::satisfies);
  const Revision revision{origin.commit, origin.branch, local_changes(entries)};
  Json view{{"id", unless_zero(origin.number)},
            {"origin", "results"},
            {"name", origin.name},
            {"state", to_string(passed ? State::passed : State::failed)},
            {"reason", nullptr},
            {"repository", unless_empty(origin.repository)},
            {"commit", unless_empty(origin.commit)},
            {"branch", unless_empty(origin.branch)},
            {"base_branch", unless_empty(origin.base_branch)},
            {"revision", origin.commit.empty() ? Json() : revision_to_json(revision)},
            {"title", unless_empty(origin.title)},
            {"author", nullptr},
            {"pull_request", unless_zero(origin.pull_request)},
            {"trusted", origin.pull_request == 0},
            {"approved_by", nullptr},
            {"params", values_to_json(origin.params)},
            {"history_params", values_to_json(origin.history_params)},
            {"source", source_to_json({origin.repository, origin.commit})},
            {"partial", false},
            {"warnings", Json::array()},
            {"counts", counts},
            {"created_at", format_time(began)},
            {"ended_at", format_time(ended)},
            {"seconds", to_seconds(ended - began)},
            {"job_count", entries.size()},
            {"url", unless_empty(origin.url)}};
  if (is_void && !origin.spec.empty()) view["reason"] = "the plan has no jobs; set `allow-empty` if that is meant";
  view["jobs"] = std::move(jobs);
  return view;
}

}  // namespace weft::client::results
