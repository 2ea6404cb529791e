#include "dashboards/reports/overhead.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "dashboards/reports/statistics.hpp"

namespace weft::reports {
namespace {

constexpr double kPlannedShareOfCap = 0.9;

bool sounds_like_setup(const std::string& step) {
  static const RE2 words(
      R"((?i)pull|set ?-?up|install|check ?out|clone|fetch|download|restore|initiali[sz]e|provision|bootstrap|image|dep(s|endencies))",
      RE2::Latin1);
  return RE2::PartialMatch(step, words);
}

// What came before the job's own work, by what it was.
std::vector<StepTime> preparations(const Observation& one) {
  std::vector<StepTime> parts;
  if (one.boot_seconds > 0) parts.push_back({"starting the runner", one.boot_seconds});
  if (one.setup_seconds > 0) parts.push_back({"setup", one.setup_seconds});
  for (const StepTime& step : preparing_steps(one)) parts.push_back({"step " + quote(step.name), step.seconds});
  return parts;
}

// The sessions that the pool's jobs need if each prepares once: first fit, longest first.
size_t fewest_sessions(const std::vector<const Observation*>& jobs) {
  if (!jobs[0]->cap_seconds) return 1;
  double preparation = 0;
  std::vector<double> lengths;
  for (const Observation* one : jobs) {
    double own = 0;
    for (const auto& part : preparations(*one)) own += part.seconds;
    preparation = std::max(preparation, own);
    lengths.push_back(one->boot_seconds + one->setup_seconds + one->seconds - own);
  }
  std::ranges::sort(lengths, std::greater());
  std::vector<double> room;
  for (const double length : lengths) {
    auto session = std::ranges::find_if(room, [&](double left) { return left >= length; });
    if (session == room.end()) session = room.insert(session, *jobs[0]->cap_seconds * kPlannedShareOfCap - preparation);
    *session -= length;
  }
  return room.size();
}

Json setup_rows(std::vector<RepeatedSetup> setup) {
  std::ranges::sort(setup, std::greater(),
                    [](const RepeatedSetup& one) { return std::tie(one.saved_seconds, one.jobs); });
  Json rows = Json::array();
  for (const RepeatedSetup& one : setup) {
    rows.push_back({{"pool", one.pool},
                    {"what", one.what},
                    {"jobs", one.jobs.size()},
                    {"job_names", one.jobs},
                    {"tasks", one.tasks},
                    {"share", one.share.empty() ? Json() : Json(one.share)},
                    {"sessions", one.sessions},
                    {"shared_sessions", one.shared_sessions},
                    {"seconds_each", rounded(one.seconds_each)},
                    {"total_seconds", rounded(one.seconds_each * static_cast<double>(one.sessions))},
                    {"saved_seconds", rounded(one.saved_seconds)},
                    {"advice", one.advice}});
  }
  return rows;
}

Json queue_rows(const std::vector<Observation>& run) {
  std::map<std::string, std::vector<const Observation*>> pools;
  for (const auto& one : run) pools[one.pool].push_back(&one);
  Json rows = Json::array();
  for (const auto& [pool, jobs] : pools) {
    std::vector<double> waits;
    for (const Observation* one : jobs) waits.push_back(one->queue_seconds);
    rows.push_back({{"pool", pool},
                    {"jobs", jobs.size()},
                    {"median_seconds", rounded(median(waits))},
                    {"longest_seconds", rounded(std::ranges::max(waits))}});
  }
  return rows;
}

Json slowdown_rows(const std::vector<ChangesOfJob>& jobs) {
  std::vector<Json> rows;
  for (const ChangesOfJob& job : jobs) {
    for (const Change& change : job.changes.all()) {
      if (change.after_seconds <= change.before_seconds || change.undone) continue;
      rows.push_back({{"name", job.name},
                      {"pool", job.pool},
                      {"branch", change.line.empty() ? Json() : Json(change.line)},
                      {"run", change.first.run},
                      {"commit", change.first.commit},
                      {"previous_commit", change.previous_commit},
                      {"before_seconds", rounded(change.before_seconds)},
                      {"after_seconds", rounded(change.after_seconds)},
                      {"ratio", rounded(change.after_seconds / change.before_seconds)}});
    }
  }
  std::ranges::sort(rows, std::greater(), [](const Json& row) { return row["ratio"].get<double>(); });
  return rows;
}

std::vector<ChangesOfJob> changes_in(const std::vector<Observation>& history) {
  struct Series {
    const Observation* newest = nullptr;
    std::vector<Timing> timings;
  };
  std::map<std::string, Series> series;
  std::map<std::string, int64_t> first_seen;
  int64_t place = 0;
  for (auto one = history.rbegin(); one != history.rend(); ++one, ++place) {
    const int64_t order = one->commit.empty() ? place : first_seen.try_emplace(one->commit, place).first->second;
    if (!one->is_clean()) continue;
    const Json key = {one->spec, one->name, one->pool, values_to_json(one->params),
                      one->costs ? one->costs->cache : "cold"};
    auto& [newest, timings] = series[dump_json(key)];
    newest = &*one;
    if (timings.size() == kTimingsSearched) timings.erase(timings.begin());
    timings.push_back(
        {one->run, one->job, one->attempt, one->commit, one->branch, one->pull_request, order, one->seconds});
  }
  std::vector<ChangesOfJob> jobs;
  jobs.reserve(series.size());
  for (const auto& [key, job] : series) jobs.push_back({job.newest->name, job.newest->pool, JobChanges(job.timings)});
  return jobs;
}

}  // namespace

std::vector<StepTime> preparing_steps(const Observation& one) {
  std::vector<StepTime> steps;
  for (size_t i = 0; i + 1 < one.steps.size() && sounds_like_setup(one.steps[i].name); ++i)
    steps.push_back(one.steps[i]);
  return steps;
}

std::vector<Observation> last_attempts(const std::vector<Observation>& run) {
  std::map<std::string, int> last;
  for (const auto& one : run) last[one.name] = std::max(last[one.name], one.attempt);
  std::vector<Observation> kept = run;
  std::erase_if(kept, [&](const Observation& one) { return one.attempt < last.at(one.name); });
  return kept;
}

// Only the jobs of one task are known to prepare in the same way.
std::vector<RepeatedSetup> estimate_repeated_setup(const std::vector<Observation>& run) {
  struct Repeats {
    std::vector<const Observation*> jobs;
    std::vector<double> seconds;
  };
  const std::vector<Observation> attempts = last_attempts(run);
  std::map<std::tuple<std::string, std::string, std::string>, Repeats> parts;
  for (const auto& one : attempts) {
    for (const StepTime& part : preparations(one)) {
      Repeats& repeats = parts[{one.pool, one.task, part.name}];
      repeats.jobs.push_back(&one);
      repeats.seconds.push_back(part.seconds);
    }
  }
  std::vector<RepeatedSetup> found;
  for (const auto& [key, repeats] : parts) {
    const auto& [pool, task, what] = key;
    const size_t fewest = fewest_sessions(repeats.jobs);
    if (fewest >= repeats.jobs.size() || median(repeats.seconds) < kShortestSetupListed) continue;
    RepeatedSetup& setup =
        found.emplace_back(RepeatedSetup{pool, what, {}, repeats.jobs.size(), fewest, mean(repeats.seconds)});
    for (const Observation* one : repeats.jobs) setup.jobs.push_back(one->name);
    setup.saved_seconds = setup.seconds_each * static_cast<double>(setup.sessions - fewest);
    setup.advice = fmt::format("As a task with {}one `share`, {} would take {}, and save about {} of runner time.",
                               what.starts_with("step") ? "this in its `setup` and " : "", quote(task),
                               counted(fewest, "session"), format_duration(from_seconds(setup.saved_seconds)));
  }
  return found;
}

Json overhead_report(const std::vector<Observation>& run, std::vector<RepeatedSetup> setup,
                     const std::vector<ChangesOfJob>& jobs) {
  Json warnings = Json::array();
  if (!setup.empty() && setup[0].share.empty())
    warnings.push_back("this run has no spec to plan again, so its savings are estimates");
  return {{"setup", setup_rows(std::move(setup))},
          {"queue", queue_rows(last_attempts(run))},
          {"slowdowns", slowdown_rows(jobs)},
          {"warnings", warnings}};
}

Json advise_overhead(const std::vector<Observation>& run, const std::vector<Observation>& history) {
  return overhead_report(run, estimate_repeated_setup(run), changes_in(history));
}

}  // namespace weft::reports
