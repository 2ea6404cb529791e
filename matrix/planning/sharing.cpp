#include "matrix/planning/sharing.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "matrix/planning/draft.hpp"

namespace weft::matrix {
namespace {

// Each costs a plan or two.
constexpr size_t kMostSharingsTried = 12;

/// Tasks that could be in one session.
struct Candidate {
  std::set<std::string> tasks;
  size_t moved_steps = 0;
  std::string share;
  Duration repeated{0};
};

// `setup` runs once for all jobs, so it has none of what sets them apart.
bool could_be_setup(const Task& task, const StepFields& step) {
  const auto names = [&](const std::string& variable) { return step.run.find(variable) != std::string::npos; };
  const auto varies = [&](const auto& entry) { return !entry.second.text.is_constant() && names(entry.first); };
  return !names("MATRIX_") && !names("WEFT_JOB") && !names("WEFT_INPUTS") && std::ranges::none_of(task.env, varies) &&
         step.name.text.is_constant() && !step.spreads;
}

bool shares_nothing(const Task& task) {
  return task.share.text.is_constant() && task.share.text.render(Json()).empty();
}

class SharingPlanner {
 public:
  SharingPlanner(const Submission& submission, const PlanContext& context, const PreparingSteps& steps)
      : submission_(submission), pools_(context.pools), preparing_(steps) {
    Allowance allowance;
    spec_ = read_spec(submission, allowance);
    if (context.history) history_ = context.history(spec_.name);
    plan_ = plan_with({});
    forecast_ = make_forecast(plan_, {pools_});
  }

  /// Those that repeat most come first.
  std::vector<Candidate> candidates() const {
    std::map<std::string, Duration> repeated;
    for (const PlannedSession& session : plan_.sessions) {
      for (const uint32_t job : session.jobs)
        repeated[plan_.jobs[job].task] += session.setup / std::ssize(session.jobs);
    }
    std::map<std::vector<std::string>, Candidate> by_scripts;
    for (const Task& task : spec_.tasks) {
      // A `share` that varies keeps jobs apart on purpose.
      if (!repeated.contains(task.name) || !task.share.text.is_constant()) continue;
      std::vector<std::string> scripts{task.setup};
      for (size_t i = 0; i < movable_steps(task); ++i) scripts.push_back(task.steps[i].run);
      Candidate& candidate = by_scripts[scripts];
      const std::string share = task.share.text.render(Json());
      if (!share.empty() && !candidate.share.empty() && share != candidate.share) continue;
      if (!share.empty()) candidate.share = share;
      candidate.tasks.insert(task.name);
      candidate.moved_steps = scripts.size() - 1;
      candidate.repeated += repeated.at(task.name);
    }
    std::vector<Candidate> found;
    for (auto& [scripts, candidate] : by_scripts) {
      if (candidate.share.empty()) candidate.share = unused_share(*candidate.tasks.begin());
      found.push_back(std::move(candidate));
    }
    std::ranges::sort(found, std::greater(), &Candidate::repeated);
    return found;
  }

  /// Without the tasks whose jobs would stay alone.
  Sharing try_out(Candidate candidate) const {
    for (;;) {
      const Plan plan = plan_with(candidate);
      const std::set<uint32_t> jobs = jobs_in_company(plan, candidate);
      std::set<std::string> tasks;
      for (const uint32_t job : jobs) tasks.insert(plan.jobs[job].task);
      if (tasks.empty()) return {};
      if (tasks == candidate.tasks) return describe(candidate, plan, jobs);
      candidate.tasks = std::move(tasks);
    }
  }

 private:
  size_t movable_steps(const Task& task) const {
    const auto seen = preparing_.find(task.name);
    if (seen == preparing_.end() || !shares_nothing(task)) return 0;
    const size_t most = std::min(seen->second.size(), task.steps.size() - 1);
    size_t count = 0;
    while (count < most && could_be_setup(task, task.steps[count])) ++count;
    return count;
  }

  std::string unused_share(std::string name) const {
    while (std::ranges::count(plan_.jobs, name, &PlannedJob::share) > 0) name += "-2";
    return name;
  }

  Plan plan_with(const Candidate& change) const {
    Spec spec = spec_;
    for (Task& task : spec.tasks) {
      if (!change.tasks.contains(task.name)) continue;
      task.share.text = expressions::Template::parse(change.share);
      for (size_t i = 0; i < change.moved_steps; ++i) task.setup += "\n" + task.steps[i].run;
    }
    Allowance allowance;
    return plan_spec(spec, allowance, submission_, {pools_, [&](const std::string&) { return history_with(change); }});
  }

  // The time of a step that moves goes from its jobs to their setup.
  std::vector<PastJob> history_with(const Candidate& change) const {
    std::vector<PastJob> history = history_;
    for (PastJob& past : history) {
      if (change.moved_steps == 0 || !change.tasks.contains(past.task)) continue;
      const std::vector<double>& steps = preparing_.at(past.task);
      const double moved = std::accumulate(steps.begin(), steps.begin() + change.moved_steps, 0.0);
      if (past.setup_seconds.empty()) past.setup_seconds.push_back(0);
      for (double& seconds : past.setup_seconds) seconds += moved;
      for (double& seconds : past.seconds) seconds = std::max(0.0, seconds - moved);
    }
    return history;
  }

  static std::set<uint32_t> jobs_in_company(const Plan& plan, const Candidate& change) {
    std::set<uint32_t> jobs;
    for (const PlannedSession& session : plan.sessions) {
      for (const uint32_t job : session.jobs) {
        if (session.jobs.size() > 1 && change.tasks.contains(plan.jobs[job].task)) jobs.insert(job);
      }
    }
    return jobs;
  }

  Sharing describe(const Candidate& change, const Plan& plan, const std::set<uint32_t>& jobs) const {
    Sharing sharing{.tasks = {change.tasks.begin(), change.tasks.end()},
                    .share = change.share,
                    .before = forecast_,
                    .after = make_forecast(plan, {pools_})};
    const Task& task = *std::ranges::find(spec_.tasks, sharing.tasks.front(), &Task::name);
    for (size_t i = 0; i < change.moved_steps; ++i) sharing.steps.push_back(task.steps[i].name.text.render(Json()));
    std::set<std::string> pools;
    for (const uint32_t job : jobs) {
      sharing.jobs.push_back(plan.jobs[job].name);
      pools.insert(plan.jobs[job].pool);
    }
    sharing.pools = {pools.begin(), pools.end()};
    sharing.sessions = std::ranges::count_if(plan_.sessions, [&](const PlannedSession& session) {
      return std::ranges::any_of(session.jobs, [&](uint32_t job) { return jobs.contains(job); });
    });
    return sharing;
  }

  const Submission& submission_;
  std::optional<std::vector<PoolConfig>> pools_;
  const PreparingSteps& preparing_;
  Spec spec_;
  std::vector<PastJob> history_;
  Plan plan_;
  Forecast forecast_;
};

}  // namespace

std::vector<Sharing> plan_sharing(Submission submission, const PlanContext& context, const PreparingSteps& steps) {
  // A job that has outgrown its pool since is no reason to say nothing of the others.
  submission.force = true;
  const SharingPlanner planner(submission, context, steps);
  std::vector<Candidate> candidates = planner.candidates();
  candidates.resize(std::min(candidates.size(), kMostSharingsTried));
  std::vector<Sharing> found;
  for (Candidate& candidate : candidates) {
    Sharing sharing = planner.try_out(std::move(candidate));
    if (sharing.sessions_saved() > 0) found.push_back(std::move(sharing));
  }
  return found;
}

}  // namespace weft::matrix
