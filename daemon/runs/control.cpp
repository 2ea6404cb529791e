#include "daemon/runs/control.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/access/permissions.hpp"
#include "daemon/runs/views.hpp"
#include "matrix/planning/pool_fit.hpp"

namespace weft::daemon {
namespace {

// Returns the run's view.
Json require_control(Services& services, const Caller& caller, RunId id) {
  Json run = run_view(services, *services.store.read(), id);
  require_repository(caller, member_or<std::string>(run, "repository", ""));
  if (run["origin"] == "weft") return run;
  throw ApiError(409, fmt::format("run {} was only recorded from {}, so weft cannot change it", id,
                                  run["origin"].get<std::string>()));
}

struct Selection {
  std::set<JobId> jobs;
  Values where;
  std::optional<Cause> cause;
  std::set<JobId> with_cause;
  bool failed = false;
  std::string pool;
};

Selection read_selection(Database& database, RunId id, const Json& body) {
  Selection selection;
  for (const Json& job : member_or(body, "jobs", Json::array())) {
    selection.jobs.insert(job.is_string() ? find_job(database, id, job) : job.get<JobId>());
  }
  selection.where = values_from_json(member_or(body, "where", Json::object()));
  if (const auto cause = member_or<std::string>(body, "cause", ""); !cause.empty()) {
    selection.cause = parse_cause(cause);
    Rows row = database.query(
        "SELECT job FROM jobs JOIN attempts ON job = jobs.id AND number = attempt "
        "WHERE run = ? AND cause = ?",
        id, cause);
    while (row.next()) selection.with_cause.insert(row.integer(0));
  }
  selection.failed = member_or(body, "failed", false) || (selection.jobs.empty() && selection.where.empty());
  selection.pool = member_or<std::string>(body, "pool", "");
  return selection;
}

void check_where(const Run& run, const Values& where) {
  for (const auto& [axis, wanted] : where) {
    std::set<std::string> axes;
    std::set<std::string> values;
    for (const Job& job : run.jobs) {
      for (const auto& [name, value] : job.matrix) {
        axes.insert(name);
        if (name == axis) values.insert(value);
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

std::vector<JobId> select_jobs(const Run& run, const Selection& selection) {
  check_where(run, selection.where);
  for (const JobId id : selection.jobs) {
    if (id < run.first_job || id - run.first_job >= std::ssize(run.jobs)) {
      throw InputError(fmt::format("job {} is not of run {}; `weft status {}` lists its jobs", id, run.id, run.id));
    }
    const Job& job = run.jobs[id - run.first_job];
    if (!has_ended(job.state))
      throw ApiError(409, fmt::format("{} is still {}; wait for it to end", job.name, to_string(job.state)));
  }
  std::vector<JobId> selected;
  for (JobId id = run.first_job; const Job& job : run.jobs) {
    const bool agrees = std::ranges::all_of(selection.where, [&](const auto& wanted) {
      const std::string* value = find_value(job.matrix, wanted.first);
      return value != nullptr && *value == wanted.second;
    });
    const bool failed = job.state == State::failed || (job.state == State::cancelled && !selection.cause);
    if (agrees && has_ended(job.state) && (selection.jobs.empty() || selection.jobs.contains(id)) &&
        (!selection.failed || failed) && (!selection.cause || selection.with_cause.contains(id))) {
      selected.push_back(id);
    }
    ++id;
  }
  return selected;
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

// A job that was asked for by name, or has a pass to lose, must not merely turn into a skipped one.
void check_needs(const Run& run, const std::vector<JobId>& jobs, const Selection& selection) {
  Obstacles obstacles(run, jobs);
  for (const JobId id : jobs) {
    const Job& job = run.jobs[id - run.first_job];
    const Job* obstacle = selection.jobs.contains(id) || job.state == State::passed ? obstacles.before(job) : nullptr;
    if (obstacle == nullptr) continue;
    throw InputError(fmt::format("{} cannot run while {} is {}; rerun that too, with --job", job.name, obstacle->name,
                                 to_string(obstacle->state)));
  }
}

void require_pools(const Config& config, const Caller& caller, const Run& run, const std::string& replacement) {
  std::set<std::string> names;
  for (const Job& job : run.jobs) {
    names.insert(job.pool);
    // The scheduler may move a job to a fallback without asking again.
    names.insert(job.rules->pools.begin(), job.rules->pools.end());
  }
  if (!replacement.empty()) names.insert(replacement);
  for (const auto& name : names) {
    if (const PoolConfig* pool = config.find_pool(name)) require_pool(caller, *pool);
  }
}

void check_move(const Config& config, const Run& run, const std::vector<JobId>& jobs, const std::string& name) {
  const PoolConfig* pool = config.find_pool(name);
  if (pool == nullptr)
    throw InputError(fmt::format("there is no pool {}; {}", quote(name), suggest(name, config.pool_names())));
  for (const JobId id : jobs) {
    const Job& job = run.jobs[id - run.first_job];
    const auto objection = matrix::objection_to(*pool, job, run.gives_files_to(job));
    if (!objection) continue;
    throw InputError(
        fmt::format("{} cannot run on the pool {}: {}; choose another", job.name, name, objection->reason));
  }
}

}  // namespace

void cancel_run(Services& services, const Caller& caller, RunId id) {
  require_control(services, caller, id);
  services.engine.apply_to_run(id, [&](Scheduler& scheduler) { scheduler.cancel(id, "cancelled by " + caller.name); });
}

void approve_run(Services& services, const Caller& caller, RunId id, const std::string& commit) {
  const Json run = require_control(services, caller, id);
  // Anyone's pull request can start a workflow, so a workflow cannot vouch for one.
  if (!caller.workflow_repository.empty()) throw ApiError(403, "a workflow cannot approve a run; use a token");
  const auto own = member_or<std::string>(run, "commit", "");
  if (!commit.empty() && (commit.size() < 7 || !lower(own).starts_with(lower(commit)))) {
    throw ApiError(409, fmt::format("run {} is for the commit {}, not {}", id, quote(own), quote(commit)));
  }
  services.engine.apply_to_run(id, [&](Scheduler& scheduler) {
    require_pools(services.config, caller, *scheduler.find_run(id), "");
    scheduler.approve(id, caller.name);
  });
}

std::vector<JobId> rerun_jobs(Services& services, const Caller& caller, RunId id, const Json& body) {
  require_control(services, caller, id);
  const Selection selection = read_selection(*services.store.read(), id, body);
  std::vector<JobId> queued;
  services.engine.apply_to_run(id, [&](Scheduler& scheduler) {
    const Run& run = *scheduler.find_run(id);
    const std::vector<JobId> jobs = select_jobs(run, selection);
    check_needs(run, jobs, selection);
    if (!selection.pool.empty()) check_move(services.config, run, jobs, selection.pool);
    require_pools(services.config, caller, run, selection.pool);
    queued = scheduler.rerun(id, jobs, selection.pool);
  });
  return queued;
}

}  // namespace weft::daemon
