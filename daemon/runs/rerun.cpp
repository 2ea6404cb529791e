#include "daemon/runs/rerun.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/base/refusal.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/planning/pool_fit.hpp"

namespace weft::daemon {
namespace {

void check_where(const Run& run, const Values& where) {
  for (const auto& [axis, wanted] : where) {
    std::set<std::string> axes;
    std::set<std::string> values;
    for (const Job& job : run.jobs) {
      for (const auto& [name, value] : job.matrix) {
        axes.insert(name);
        if (name == axis) values.insert({value, dialects::short_pin(value)});
      }
    }
    if (values.contains(wanted)) continue;
    if (values.empty()) {
      throw InputError(
          fmt::format("run {} has no axis {}; {}", run.id, quote(axis), suggest(axis, {axes.begin(), axes.end()})));
    }
    throw InputError(fmt::format("no job of run {} has {} {}; {}", run.id, axis, quote(wanted),
                                 suggest(wanted, {values.begin(), values.end()})));
  }
}

void check_named(const Run& run, JobId id) {
  if (id < run.first_job || id - run.first_job >= std::ssize(run.jobs)) {
    throw InputError(fmt::format("job {} is not of run {}; `weft status {}` lists its jobs", id, run.id, run.id));
  }
  const Job& job = run.jobs[id - run.first_job];
  if (has_ended(job.state)) return;
  throw Refusal(Refusal::Why::conflict,
                fmt::format("{} is still {}; wait for it to end", job.name, to_string(job.state)));
}

bool has_values(const Job& job, const Values& where) {
  return std::ranges::all_of(where, [&](const auto& wanted) {
    const std::string* value = find_value(job.matrix, wanted.first);
    return value != nullptr && (*value == wanted.second || dialects::short_pin(*value) == wanted.second);
  });
}

/// Finds what would have a job skipped again as soon as it is queued.
class Obstacles {
 public:
  Obstacles(const Run& run, const std::vector<JobId>& repeated) : run_(run), repeated_(repeated) {}

  const Job* before(const Job& job) {
    for (const uint32_t set : job.needs) {
      if (!known_.contains(set)) known_.emplace(set, among(run_.need_sets[set]));
      if (const Job* obstacle = known_.at(set)) return obstacle;
    }
    return nullptr;
  }

 private:
  const Job* among(const NeedSet& set) {
    for (const uint32_t index : set.jobs) {
      const Job& need = run_.jobs[index];
      const bool is_repeated = std::ranges::binary_search(repeated_, run_.first_job + index);
      if (!is_repeated && (need.satisfies() || !has_ended(need.state))) continue;
      if (!is_repeated && need.state != State::skipped) return &need;
      if (const Job* obstacle = before(need)) return obstacle;
    }
    return nullptr;
  }

  const Run& run_;
  const std::vector<JobId>& repeated_;
  std::map<uint32_t, const Job*> known_;
};

}  // namespace

std::vector<JobId> chosen_jobs(const Run& run, const RerunChoice& choice, const std::set<JobId>& with_cause) {
  check_where(run, choice.where);
  for (const JobId id : choice.jobs) check_named(run, id);
  const bool only_failed = choice.failed || (choice.jobs.empty() && choice.where.empty());
  std::vector<JobId> chosen;
  for (uint32_t index = 0; index < run.jobs.size(); ++index) {
    const Job& job = run.jobs[index];
    const JobId id = run.first_job + index;
    if (!has_ended(job.state) || !has_values(job, choice.where)) continue;
    if (!choice.jobs.empty() && !choice.jobs.contains(id)) continue;
    if (only_failed && job.state != State::failed && job.state != State::cancelled) continue;
    if (choice.cause && (job.state != State::failed || !with_cause.contains(id))) continue;
    chosen.push_back(id);
  }
  return chosen;
}

void check_needs(const Run& run, const std::vector<JobId>& jobs, const RerunChoice& choice) {
  Obstacles obstacles(run, jobs);
  for (const JobId id : jobs) {
    const Job& job = run.jobs[id - run.first_job];
    const Job* obstacle = choice.jobs.contains(id) || job.state == State::passed ? obstacles.before(job) : nullptr;
    if (obstacle == nullptr) continue;
    throw InputError(fmt::format("{} cannot run while {} is {}; rerun that too, with --job", job.name, obstacle->name,
                                 to_string(obstacle->state)));
  }
}

void check_move(const Run& run, const std::vector<JobId>& jobs, const PoolConfig& pool, bool force) {
  for (const JobId id : jobs) {
    const Job& job = run.jobs[id - run.first_job];
    const auto objection = matrix::objection_to(pool, job, run.gives_files_to(job));
    if (!objection || (force && objection->can_be_forced())) continue;
    throw InputError(fmt::format("{} cannot run on the pool {}: {}; choose another{}", job.name, pool.name,
                                 objection->reason, objection->can_be_forced() ? ", or add --force" : ""));
  }
}

}  // namespace weft::daemon
