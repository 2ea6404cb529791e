#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/import/past_runs.hpp"
#include "runners/pools/azure/azure_api.hpp"

namespace weft::daemon {
namespace {

State azure_state(const std::string& result) {
  if (result == "succeeded" || result == "succeededWithIssues" || result == "partiallySucceeded") return State::passed;
  return result == "failed" ? State::failed : State::cancelled;
}

// Records of a timeline by their parent's id, each in the order in which they ran.
using Children = std::map<std::string, std::vector<Json>>;

std::optional<RecordedAttempt> azure_attempt(const std::string& build, const Json& job,
                                             const std::vector<Json>& tasks) {
  const auto started = time_of(job, "startTime");
  const auto ended = time_of(job, "finishTime");
  if (text_at(job, "/result") == "skipped" || !started || !ended) return std::nullopt;
  // A timeline does not say when a job was queued.
  RecordedAttempt attempt{*started, *started, std::max(*started, *ended)};
  protocol::Report& report = attempt.report;
  report.state = azure_state(text_at(job, "/result"));
  report.seconds = to_seconds(attempt.ended_at - attempt.started_at);
  report.details = {{"steps", Json::array()}, {"log_exact", false}};
  std::string evidence = text_at(job, "/issues/0/message");
  for (const Json& task : tasks) {
    const auto from = time_of(task, "startTime");
    const auto to = time_of(task, "finishTime");
    if (!from || !to || text_at(task, "/result") == "skipped") continue;
    report.details["steps"].push_back({{"name", text_at(task, "/name")},
                                       {"seconds", std::max(0.0, to_seconds(*to - *from))},
                                       {"state", to_string(azure_state(text_at(task, "/result")))},
                                       {"exit_code", nullptr}});
    if (evidence.empty() && text_at(task, "/result") == "failed")
      evidence = "the step " + quote(text_at(task, "/name")) + " failed";
  }
  // Azure calls a job that met its time limit cancelled.
  const bool capped = evidence.find("ran longer than the maximum time") != std::string::npos;
  const bool lost = evidence.find("stopped hearing from agent") != std::string::npos;
  if (report.state != State::failed && !capped && !lost) return attempt;
  const std::string log = text_at(job, "/log/id");
  mark_undiagnosed(report, evidence, log.empty() ? "" : fmt::format("/build/builds/{}/logs/{}", build, log));
  if (capped || lost) {
    report.cause = capped ? Cause::session_cap : Cause::runner_lost;
    report.advice.clear();
  }
  return attempt;
}

class AzureRuns final : public PastRuns {
 public:
  AzureRuns(ImportRecord order, const Json& access) : order_(std::move(order)), api_(access) {}

  std::vector<ListedRun> list(Time from, Time to, size_t most) override {
    // Azure's times are finer than ours, so `to` is rounded up.
    Values query{{"statusFilter", "completed"},
                 {"queryOrder", "finishTimeDescending"},
                 {"minTime", format_time(from)},
                 {"maxTime", format_time(to + Duration(1))},
                 {"$top", "100"}};
    if (!order_.options.workflow.empty()) query.emplace_back("definitions", order_.options.workflow);
    std::vector<ListedRun> runs;
    api_.for_each("/build/builds", query, [&](const Json& build) {
      const bool is_worker =
          !text_at(build, "/templateParameters/session").empty() && text_at(build, "/buildNumber").starts_with("weft");
      runs.push_back({text_at(build, "/id"), text_at(build, "/finishTime"), time_of(build, "finishTime").value_or(to),
                      true, !is_worker, build});
      return runs.size() < most;
    });
    return runs;
  }

  RecordedRun read(const ListedRun& listed) override {
    const Json& build = listed.item;
    const std::string branch = text_at(build, "/sourceBranch");
    const std::string title = text_at(build, "/triggerInfo/pr.title");
    std::string repository = order_.options.repository;
    if (repository.empty())
      repository = text_at(build, "/repository/type") == "GitHub" ? text_at(build, "/repository/id") : order_.subject;
    return {.name = text_at(build, "/definition/name"),
            .repository = repository,
            .commit = text_at(build, "/sourceVersion"),
            .title = title.empty() ? text_at(build, "/buildNumber") : title,
            .author = text_at(build, "/requestedFor/displayName"),
            .pull_request = branch.starts_with("refs/pull/") ? parse_integer(split(branch, '/')[2]).value_or(0) : 0,
            .trusted = lower(text_at(build, "/triggerInfo/pr.isFork")) != "true",
            .state = azure_state(text_at(build, "/result")),
            .created_at = time_of(build, "queueTime").value_or(listed.at),
            .ended_at = listed.at,
            .jobs = read_jobs(listed)};
  }

  void read_log(const std::string& provider_log, const pools::ByteSink& sink) override {
    api_.download(provider_log, sink);
  }
  Json status() override { return api_.status(); }

 private:
  std::vector<RecordedJob> read_jobs(const ListedRun& listed) {
    auto records =
        member_or(api_.get(fmt::format("/build/builds/{}/timeline", listed.id)), "records", std::vector<Json>());
    std::ranges::sort(records, {}, [](const Json& record) {
      return std::pair(member_or(record, "order", 0), text_at(record, "/id"));
    });
    Children children;
    for (const Json& record : records) children[text_at(record, "/parentId")].push_back(record);
    const std::string pool = text_at(listed.item, "/queue/pool/name");
    JobGatherer gatherer(order_.options.axes);
    for (const Json& record : records) {
      if (text_at(record, "/type") != "Job" || text_at(record, "/name") == "Finalize build") continue;
      gatherer.add(text_at(record, "/name"), 1, pool.empty() ? "azure" : pool,
                   azure_attempt(listed.id, record, children[text_at(record, "/id")]));
    }
    return gatherer.take();
  }

  ImportRecord order_;
  pools::AzureApi api_;
};

}  // namespace

std::unique_ptr<PastRuns> azure_past_runs(const ImportRecord& order, const Json& access) {
  return std::make_unique<AzureRuns>(order, access);
}

}  // namespace weft::daemon
