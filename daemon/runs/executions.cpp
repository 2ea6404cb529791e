#include "daemon/runs/executions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "common/crypto.hpp"
#include "daemon/access/permissions.hpp"
#include "daemon/base/refusal.hpp"
#include "daemon/store/jobs.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {
namespace {

constexpr Duration kLongestExecution = std::chrono::days(365);
constexpr Duration kExecutionLogWindow = std::chrono::hours(1);

std::string execution_job_name(const std::string& task, const Values& matrix) {
  std::string name = task;
  for (const auto& [axis, value] : matrix) name += "-" + value;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  if (name.starts_with('.')) name[0] = '_';
  return name.substr(0, 200);
}

RecordedAttempt execution_attempt(const Execution& execution, Time now) {
  protocol::Report report = execution.report;
  if (report.seconds < 0 || report.seconds > to_seconds(kLongestExecution)) {
    throw InputError(fmt::format("the report's `seconds` is {}; give the command's duration", report.seconds));
  }
  // The daemon sets these once it has the log.
  report.details.erase("log_bytes");
  report.details["log_exact"] = false;
  const Duration length = from_seconds(report.seconds);
  const Time started = execution.started_at.value_or(now - length);
  return {.queued_at = started, .started_at = started, .ended_at = started + length, .report = std::move(report)};
}

}  // namespace

Executions::Recorded Executions::record(const Caller& caller, const Execution& execution) {
  const Time now = wall_clock();
  const RecordedAttempt attempt = execution_attempt(execution, now);
  const RecordedJob job{.name = execution_job_name(execution.task, execution.matrix),
                        .task = execution.task,
                        .matrix = execution.matrix,
                        .pool = execution.pool,
                        .attempts = {attempt}};
  const std::string repository = verified_repository(caller, execution.repository);
  const Provenance from = provenance_of(host_, caller, repository, execution.event);
  RecordedRun run{.origin = "exec",
                  .name = execution.name,
                  .repository = repository,
                  .commit = execution.commit,
                  .title = from.title,
                  .author = from.author,
                  .pull_request = from.pull_request,
                  .trusted = from.doubt.empty(),
                  .state = attempt.report.state,
                  .created_at = std::min(now, attempt.started_at),
                  .ended_at = now,
                  .jobs = {job}};
  if (const auto& key = execution.idempotency_key) {
    run.unique_key = "exec/" + sha256_hex(dump_json(Json::array({run.author, run.repository, *key})));
  }
  Recorded recorded;
  store_.write([&](Database& database) {
    recorded.run = record_run(database, run);
    recorded.job = list_jobs(database, recorded.run, 0, 1).at(0).id;
  });
  return recorded;
}

bool Executions::log_is_open(const Caller& caller, JobId job) {
  const auto database = store_.read();
  const RunRecord run = require_run(*database, require_job(*database, job).run);
  if (run.origin != "exec") {
    throw Refusal(Refusal::Why::not_found,
                  fmt::format("job {} is no execution; use the `job` that POST /executions gave", job));
  }
  verified_repository(caller, run.repository);
  if (run.author != author_of(caller)) {
    throw Refusal(Refusal::Why::forbidden, "only whoever reported an execution may send its log");
  }
  if (wall_clock() - run.ended_at.value_or(Time()) > kExecutionLogWindow) {
    throw Refusal(Refusal::Why::conflict, "an execution's log must be sent within an hour of its report");
  }
  return !files_of_attempt(*database, {job, 1}).log_bytes;
}

void Executions::close_log(JobId job, int64_t bytes) {
  store_.write([&](Database& database) { close_late_log(database, {job, 1}, bytes); });
}

}  // namespace weft::daemon
