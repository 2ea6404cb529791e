#include "daemon/api/views/runs.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/api/paging.hpp"
#include "daemon/api/run_request.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/api/views/shares.hpp"
#include "daemon/base/since.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

/// The run, `extra`, and a page of its jobs; or, with `since`, only the jobs that changed after that version.
Response run_response(Services& services, RunId id, const Page& page = {}, const Json& extra = Json::object(),
                      std::optional<int64_t> since = std::nullopt) {
  JobFeed& feed = services.engine.feed();
  // The version is taken first, so that what is read is at least as new.
  const int64_t version = feed.version();
  const auto database = services.store.read();
  Json run = run_view(require_run(*database, id), services.url);
  // Only after that read, or a run could be shown as ended without the job that ended it.
  const auto changed = since ? feed.changed_since(id, *since) : std::nullopt;
  run.update(extra);
  run["version"] = version;
  run["next"] = nullptr;
  if (since) run["delta"] = changed.has_value();
  std::vector<JobRecord> jobs;
  if (changed) {
    for (const JobId job : *changed) jobs.push_back(require_job(*database, job));
  } else {
    jobs = list_jobs(*database, id, page.after.value_or(0), page.to_read());
    run["next"] = page.cut(jobs);
  }
  const auto view = [&](const JobRecord& job) { return job_view(job, feed.progress(job.id)); };
  return json_text_response(text_with_list(run, "jobs", jobs, view));
}

bool awaits_run_end(Services& services, Call& call) {
  if (call.wait_limit() == Duration(0) || require_run(*services.store.read(), call.id()).ended_at) return false;
  return call.wait_for(run_state_topic(call.id()), call.wait_limit());
}

Response post_run(Services& services, Call& call) {
  const auto submitted = services.submitter.submit(call.caller, read_run_request(call));
  Response response = run_response(services, submitted.id);
  response.status = 201;
  response.headers.emplace_back("Location", fmt::format("/api/v1/runs/{}", submitted.id));
  if (submitted.repeated) response.headers.emplace_back("Idempotency-Replayed", "true");
  return response;
}

Response get_runs(Services& services, Call& call) {
  call.allow_queries({"state", "name", "repository", "author", "pull_request", "commit", "origin", "branch", "since",
                      "by_part", "limit", "after"});
  const auto text = [&](std::string_view name) { return call.query(name).value_or(""); };
  RunFilter filter{.name = text("name"),
                   .repository = text("repository"),
                   .author = text("author"),
                   .commit = text("commit"),
                   .origin = text("origin"),
                   .branch = text("branch"),
                   .since = text("since").empty() ? Time() : read_since(text("since")),
                   .by_part = call.query_integer("by_part", 0, 0, 1) == 1};
  if (!text("state").empty()) filter.state = parse_state(text("state"));
  if (!text("pull_request").empty()) filter.pull_request = call.query_integer("pull_request", 0, 0, INT64_MAX);
  const Page page = page_of(call, 100);
  auto runs = list_runs(*services.store.read(), filter, page.after, page.to_read());
  const Json next = page.cut(runs);
  const auto view = [&](const RunRecord& run) { return run_view(run, services.url); };
  return json_response(object_of({{"runs", list_of(runs, view)}, {"next", next}}));
}

Response get_run(Services& services, Call& call) {
  const Page page = page_of(call, 1000);
  if (!call.query("since"))
    return awaits_run_end(services, call) ? Response() : run_response(services, call.id(), page);
  const int64_t since = call.query_integer("since", 0, 0, INT64_MAX);
  if (call.round == 0) {
    require_run(*services.store.read(), call.id());
    const bool is_quiet = services.engine.feed().is_quiet_since(call.id(), since);
    if (is_quiet && call.wait_for(run_topic(call.id()), call.wait_limit())) return {};
  }
  return run_response(services, call.id(), page, Json::object(), since);
}

Response get_gate(Services& services, Call& call) {
  if (awaits_run_end(services, call)) return {};
  const Gate gate = judge_run(*services.store.read(), call.id());
  const Json view = gate_view(gate, services.url);
  return gate.passed ? json_response(view) : problem_response(409, gate.detail, view);
}

RerunChoice read_rerun_choice(Database& database, const Call& call) {
  // Ignoring a filter would repeat more than was asked for.
  for (const auto& [name, value] : call.request.query) {
    if (name == "wait" || name == "failed") continue;
    throw ApiError(400,
                   fmt::format(R"(a rerun takes no {} in its query; send a body such as {{"where": {{"os": "win"}}}})",
                               quote(name)));
  }
  const Json body = call.json({"failed", "jobs", "where", "cause", "pool", "force"});
  RerunChoice choice{.where = values_from_json(member_or(body, "where", Json::object())),
                     .failed = member_or(body, "failed", false),
                     .pool = member_or<std::string>(body, "pool", ""),
                     .force = member_or(body, "force", false)};
  for (const Json& job : member_or(body, "jobs", Json::array())) {
    choice.jobs.insert(job.is_string() ? require_job_named(database, call.id(), job) : job.get<JobId>());
  }
  if (const auto cause = member_or<std::string>(body, "cause", ""); !cause.empty()) choice.cause = parse_cause(cause);
  return choice;
}

Response post_rerun(Services& services, Call& call) {
  const RerunChoice choice = read_rerun_choice(*services.store.read(), call);
  const auto queued = services.control.rerun(call.caller, call.id(), choice);
  return run_response(services, call.id(), {}, {{"rerun", queued}});
}

Response post_cancel(Services& services, Call& call) {
  for (const char* filter : {"job", "jobs", "where", "cause"}) {
    if (!call.query(filter) && !call.json().contains(filter)) continue;
    throw ApiError(
        400,
        fmt::format("a cancel takes no `{}`, and nothing was cancelled; leave it out to cancel the whole run", filter));
  }
  services.control.cancel(call.caller, call.id());
  return run_response(services, call.id());
}

Response post_approve(Services& services, Call& call) {
  services.control.approve(call.caller, call.id(), member_or<std::string>(call.json({"commit"}), "commit", ""));
  return run_response(services, call.id());
}

// Planning costs the daemon time, so making reads public does not make it public.
Response post_plan(Services& services, Call& call) {
  if (call.caller.scope == Scope::anyone)
    throw ApiError(401, "planning needs a token; `weft plan --config FILE` needs none");
  const auto [plan, context] = services.submitter.preview(call.caller, read_run_request(call));
  return json_text_response(matrix::plan_to_text(plan, context, call.query("format").value_or("json")));
}

Response get_shares(Services& services, Call& call) {
  const int64_t part = call.query_integer("part", 0, 1, 10'000);
  const auto run = load_run(*services.store.read(), call.id());
  if (!run) throw ApiError(404, fmt::format("there is no run {} with a plan", call.id()));
  return json_response(shares_view(services.config, *run, call.query("format").value_or("json"), part));
}

Response get_sessions(Services& services, Call& call) {
  const Page page = page_of(call, 1000);
  const auto database = services.store.read();
  const RunId run = require_run(*database, call.id()).id;
  auto sessions = list_sessions(*database, run, page.after.value_or(0), page.to_read());
  const Json next = page.cut(sessions);
  std::map<SessionId, std::vector<CarriedAttempt>> carried;
  if (!sessions.empty()) {
    for (auto& attempt : carried_attempts(*database, run, sessions.front().id, sessions.back().id)) {
      carried[attempt.session].push_back(std::move(attempt));
    }
  }
  const auto view = [&](const Session& session) {
    return session_view(session, services.config.find_pool(session.pool), carried[session.id]);
  };
  return json_text_response(text_with_list({{"next", next}}, "sessions", sessions, view));
}

Response get_needs(Services& services, Call& call) {
  const auto database = services.store.read();
  return json_response(needs_view(needs_of_run(*database, require_run(*database, call.id()).id)));
}

}  // namespace

void add_runs_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  const auto limit = static_cast<size_t>(services.config.limits.request);
  routes.push_back({"POST", "/api/v1/runs", Scope::submit, with(post_run), Crew::provider, limit});
  routes.push_back({"POST", "/api/v1/plan", Scope::read, with(post_plan), Crew::report, limit});
  routes.push_back({"GET", "/api/v1/runs", Scope::read, with(get_runs)});
  routes.push_back({"GET", "/api/v1/runs/{id}", Scope::read, with(get_run)});
  routes.push_back({"GET", "/api/v1/runs/{id}/gate", Scope::read, with(get_gate)});
  routes.push_back({"GET", "/api/v1/runs/{id}/plan", Scope::read, with(get_shares), Crew::report});
  routes.push_back({"GET", "/api/v1/runs/{id}/sessions", Scope::read, with(get_sessions)});
  routes.push_back({"GET", "/api/v1/runs/{id}/needs", Scope::read, with(get_needs)});
  routes.push_back({"POST", "/api/v1/runs/{id}/rerun", Scope::submit, with(post_rerun), Crew::commit, 2 << 20});
  routes.push_back({"POST", "/api/v1/runs/{id}/cancel", Scope::submit, with(post_cancel), Crew::commit});
  routes.push_back({"POST", "/api/v1/runs/{id}/approve", Scope::submit, with(post_approve), Crew::commit});
}

}  // namespace weft::daemon
