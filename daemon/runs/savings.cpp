#include "daemon/runs/savings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/text.hpp"
#include "daemon/store/observations.hpp"
#include "daemon/store/schedule.hpp"
#include "daemon/store/trends.hpp"
#include "dashboards/reports/overhead.hpp"
#include "dashboards/reports/statistics.hpp"
#include "matrix/planning/sharing.hpp"

namespace weft::daemon {
namespace {

constexpr int64_t kMostSeriesSearched = 500;

using Attempts = std::vector<reports::Observation>;

matrix::PreparingSteps preparing_steps_of(const Attempts& attempts) {
  std::map<std::string, std::vector<std::vector<double>>> times;
  for (const auto& one : attempts) {
    const auto steps = reports::preparing_steps(one);
    auto& of_task = times[one.task];
    of_task.resize(std::max(of_task.size(), steps.size()));
    for (size_t i = 0; i < steps.size(); ++i) of_task[i].push_back(steps[i].seconds);
  }
  matrix::PreparingSteps usual;
  for (const auto& [task, steps] : times) {
    for (const auto& seconds : steps) usual[task].push_back(reports::median(seconds));
    if (usual.contains(task) && std::ranges::max(usual[task]) < reports::kShortestSetupListed) usual.erase(task);
  }
  return usual;
}

double runner_start_seconds(const Attempts& attempts, const std::vector<std::string>& pools) {
  std::vector<double> seconds;
  for (const auto& one : attempts) {
    if (one.boot_seconds > 0 && std::ranges::count(pools, one.pool) > 0) seconds.push_back(one.boot_seconds);
  }
  return reports::median(seconds);
}

std::string quoted_list(std::vector<std::string> names) {
  for (std::string& name : names) name = quote(name);
  return join(names, ", ");
}

std::string sharing_advice(const matrix::Sharing& sharing, double saved) {
  const std::string move =
      sharing.steps.empty() ? "" : fmt::format(", and move {} into `setup`", quoted_list(sharing.steps));
  const Duration later = sharing.after.duration - sharing.before.duration;
  return fmt::format("Give {} `share: {}`{}: {} fewer would save {} of runner time{}.", quoted_list(sharing.tasks),
                     sharing.share, move, counted(sharing.sessions_saved(), "session"),
                     format_duration(from_seconds(saved)),
                     later > Duration(0) ? ", and the run would end up to " + format_duration(later) + " later" : "");
}

// A plan has no time for a runner's start, so that part is a row of its own.
void add_sharing(const matrix::Sharing& sharing, const Attempts& attempts, std::vector<reports::RepeatedSetup>& rows) {
  const auto fewer = static_cast<double>(sharing.sessions_saved());
  const int64_t sessions = std::max(sharing.sessions, sharing.sessions_saved() + 1);
  const auto add = [&](std::string what, double saved) {
    if (saved / fewer < reports::kShortestSetupListed) return;
    rows.push_back({.pool = join(sharing.pools, ", "),
                    .what = std::move(what),
                    .jobs = sharing.jobs,
                    .sessions = static_cast<size_t>(sessions),
                    .shared_sessions = static_cast<size_t>(sessions - sharing.sessions_saved()),
                    .seconds_each = saved / fewer,
                    .saved_seconds = saved,
                    .advice = sharing_advice(sharing, saved),
                    .tasks = sharing.tasks,
                    .share = sharing.share});
  };
  add(sharing.steps.empty() ? "setup" : "step " + quoted_list(sharing.steps), sharing.seconds_saved());
  add("starting the runner", fewer * runner_start_seconds(attempts, sharing.pools));
}

std::vector<reports::RepeatedSetup> planned_savings(Database& database, const Config& config, const RunRecord& run,
                                                    const Attempts& attempts) {
  const auto history = [&](const std::string& spec) { return load_history(database, run.repository, spec); };
  const matrix::Submission submission = submission_of_run(database, run.id);
  std::vector<reports::RepeatedSetup> rows;
  for (const auto& sharing : matrix::plan_sharing(submission, {config.pools, history}, preparing_steps_of(attempts)))
    add_sharing(sharing, attempts, rows);
  return rows;
}

std::vector<reports::ChangesOfJob> changes_of_spec(Database& database, const RunRecord& run) {
  std::vector<reports::ChangesOfJob> jobs;
  for (const Series& series : list_series(database, {run.repository, run.name}, 0, kMostSeriesSearched)) {
    reports::JobChanges changes(newest_timings(database, series.id));
    if (series.repository != run.repository || changes.all().empty()) continue;
    jobs.push_back({newest_points(database, series.id, 1).at(0).name, series.pool, std::move(changes)});
  }
  return jobs;
}

}  // namespace

Json advise_savings(Database& database, const Config& config, const RunRecord& run) {
  const Attempts attempts = observe_run(database, config, run.id);
  std::vector<reports::RepeatedSetup> setup;
  std::vector<std::string> warnings;
  try {
    setup = run.was_scheduled() ? planned_savings(database, config, run, attempts)
                                : reports::estimate_repeated_setup(attempts);
  } catch (const InputError& error) {
    warnings.push_back(
        fmt::format("the run's spec can no longer be planned, so no savings are known: {}", error.what()));
  }
  if (!run.ended_at) warnings.emplace_back("the run has not ended, and only the attempts that have are counted");
  if (!run.trusted) warnings.emplace_back("an untrusted run enters no history, so savings rest on other runs' times");
  Json report = reports::overhead_report(attempts, std::move(setup), changes_of_spec(database, run));
  for (auto& warning : warnings) report["warnings"].push_back(std::move(warning));
  return report;
}

}  // namespace weft::daemon
