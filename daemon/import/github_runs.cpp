#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/import/past_runs.hpp"
#include "runners/pools/github/github_api.hpp"
#include "runners/pools/provider/ending.hpp"

namespace weft::daemon {
namespace {

State github_state(const std::string& conclusion) {
  if (conclusion == "success" || conclusion == "neutral") return State::passed;
  if (conclusion == "failure" || conclusion == "timed_out" || conclusion == "startup_failure") return State::failed;
  return State::cancelled;
}

std::string whole_seconds(Time time) { return format_time(time).substr(0, 19) + "Z"; }

// GitHub calls a job that met its time limit cancelled, and one whose runner was lost failed. Only an annotation tells.
void mark_interruption(protocol::Report& report, const std::optional<std::vector<std::string>>& annotations,
                       const std::string& log) {
  constexpr double kHostedLimitSeconds = 6 * 60 * 60 - 60;
  const auto mark = [&](Cause cause, const std::string& evidence) {
    mark_undiagnosed(report, evidence, log);
    report.cause = cause;
    report.advice.clear();
  };
  if (annotations) {
    if (const auto* lost = pools::lost_runner_message(*annotations)) mark(Cause::runner_lost, *lost);
    if (const auto* limit = pools::time_limit_message(*annotations)) mark(Cause::session_cap, *limit);
  } else if (report.state == State::cancelled && report.seconds >= kHostedLimitSeconds) {
    mark(Cause::session_cap, "cancelled after six hours, the limit of a hosted runner");
  } else if (report.state == State::cancelled) {
    report.details["warnings"] = {
        "it may have met its time limit; the credential may not read the annotation that tells"};
  }
}

std::optional<RecordedAttempt> github_attempt(pools::GithubApi& api, const std::string& repository, const Json& job) {
  const std::string conclusion = text_at(job, "/conclusion");
  const auto started = time_of(job, "started_at");
  const auto ended = time_of(job, "completed_at");
  if (conclusion == "skipped" || !started || !ended) return std::nullopt;
  RecordedAttempt attempt{std::min(*started, time_of(job, "created_at").value_or(*started)), *started,
                          std::max(*started, *ended)};
  protocol::Report& report = attempt.report;
  report.state = github_state(conclusion);
  report.seconds = to_seconds(attempt.ended_at - attempt.started_at);
  report.details = {{"steps", Json::array()}, {"log_exact", false}, {"provider_url", text_at(job, "/html_url")}};
  std::string failed_step;
  for (const Json& step : member_or(job, "steps", Json::array())) {
    const auto from = time_of(step, "started_at");
    const auto to = time_of(step, "completed_at");
    if (!from || !to || text_at(step, "/conclusion") == "skipped") continue;
    report.details["steps"].push_back({{"name", text_at(step, "/name")},
                                       {"seconds", std::max(0.0, to_seconds(*to - *from))},
                                       {"state", to_string(github_state(text_at(step, "/conclusion")))},
                                       {"exit_code", nullptr}});
    if (failed_step.empty() && text_at(step, "/conclusion") == "failure") failed_step = text_at(step, "/name");
  }
  const std::string log = fmt::format("/actions/jobs/{}/logs", text_at(job, "/id"));
  if (report.state == State::failed) {
    mark_undiagnosed(
        report, failed_step.empty() ? "GitHub says " + conclusion : "the step " + quote(failed_step) + " failed", log);
  }
  if (conclusion == "timed_out") report.cause = Cause::timeout;
  // Asking costs a request. No limit is shorter than a minute.
  const bool ran_long = conclusion == "cancelled" && report.seconds >= 55 && !report.details["steps"].empty();
  if (ran_long || (conclusion == "failure" && failed_step.empty())) {
    mark_interruption(report, api.annotations(repository, job), log);
  }
  return attempt;
}

// A run is called cancelled when one of its jobs met a time limit.
State github_run_state(const Json& run, const std::vector<RecordedJob>& jobs) {
  const State state = github_state(text_at(run, "/conclusion"));
  const bool capped = std::ranges::any_of(jobs, [](const RecordedJob& job) {
    return !job.attempts.empty() && job.attempts.back().report.cause == Cause::session_cap;
  });
  return state == State::cancelled && capped ? State::failed : state;
}

class GithubRuns final : public PastRuns {
 public:
  GithubRuns(ImportRecord order, const Json& access)
      : order_(std::move(order)), api_(pools::GithubApi::shared(access)) {}

  // A filtered list stops at 1,000, so the caller moves `to` back and never pages far.
  std::vector<ListedRun> list(Time from, Time to, size_t most) override {
    const std::string scope =
        order_.options.workflow.empty() ? "" : "/workflows/" + url_encode(order_.options.workflow);
    const std::string query =
        pools::query_string({{"created", whole_seconds(from) + ".." + whole_seconds(to)}, {"per_page", "100"}});
    std::vector<ListedRun> runs;
    api_->for_each(order_.subject, "/actions" + scope + "/runs" + query, "workflow_runs", [&](const Json& run) {
      const bool is_worker =
          text_at(run, "/event") == "workflow_dispatch" && text_at(run, "/display_title").starts_with("weft ");
      runs.push_back({text_at(run, "/id"), text_at(run, "/run_attempt"), time_of(run, "created_at").value_or(to),
                      text_at(run, "/status") == "completed", !is_worker, run});
      return runs.size() < most;
    });
    return runs;
  }

  RecordedRun read(const ListedRun& listed) override {
    const Json& item = listed.item;
    std::vector<Json> jobs;
    api_->for_each(order_.subject, fmt::format("/actions/runs/{}/jobs?filter=all&per_page=100", listed.id), "jobs",
                   [&](const Json& job) {
                     jobs.push_back(job);
                     return true;
                   });
    const auto round = [](const Json& job) { return member_or<int64_t>(job, "run_attempt", 1); };
    std::ranges::sort(jobs, {},
                      [&](const Json& job) { return std::pair(round(job), member_or<int64_t>(job, "id", 0)); });
    JobGatherer gatherer(order_.options.axes);
    for (const Json& job : jobs) {
      const std::string labels = join(member_or(job, "labels", std::vector<std::string>()), ",");
      gatherer.add(text_at(job, "/name"), round(job), labels.empty() ? "github" : labels,
                   github_attempt(*api_, order_.subject, job));
    }
    std::vector<RecordedJob> recorded = gatherer.take();
    // `name` follows `run-name`, so only the file tells which runs belong together.
    const std::string file = fs::path(split(text_at(item, "/path"), '@')[0]).stem().string();
    // A fork that was deleted leaves no head repository at all.
    const bool own =
        lower(text_at(item, "/head_repository/full_name")) == lower(text_at(item, "/repository/full_name"));
    return {.name = file.empty() ? text_at(item, "/name") : file,
            .repository = text_at(item, "/repository/full_name"),
            .commit = text_at(item, "/head_sha"),
            .title = text_at(item, "/display_title"),
            .author = text_at(item, "/actor/login"),
            .pull_request = own ? parse_integer(text_at(item, "/pull_requests/0/number")).value_or(0) : 0,
            .trusted = own,
            .state = github_run_state(item, recorded),
            .created_at = listed.at,
            .ended_at = time_of(item, "updated_at").value_or(listed.at),
            .jobs = std::move(recorded)};
  }

  void read_log(const std::string& provider_log, const pools::ByteSink& sink) override {
    api_->download(order_.subject, provider_log, sink);
  }
  Json status() override { return api_->status(); }

 private:
  ImportRecord order_;
  std::shared_ptr<pools::GithubApi> api_;
};

}  // namespace

std::unique_ptr<PastRuns> github_past_runs(const ImportRecord& order, const Json& access) {
  return std::make_unique<GithubRuns>(order, access);
}

}  // namespace weft::daemon
