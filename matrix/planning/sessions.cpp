#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "common/text.hpp"
#include "matrix/planning/draft.hpp"
#include "matrix/planning/packing.hpp"
#include "matrix/planning/pools.hpp"

namespace weft::matrix {
namespace {

using ShareGroup = std::vector<uint32_t>;

/// Sets each job's chain, and returns the jobs by it, longest first. A job always comes after those that it needs.
std::vector<uint32_t> order_by_chain(Draft& draft) {
  Plan& plan = draft.plan;
  std::vector<size_t> rank(draft.spec.tasks.size());
  for (size_t at = 0; at < rank.size(); ++at) rank[draft.spec.needed_first[at]] = at;
  std::vector<uint32_t> order(plan.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  const auto needed_first = [&](uint32_t job) { return std::pair(rank[draft.notes[job].task], job); };
  std::ranges::sort(order, {}, needed_first);

  // A set is waited for by jobs of one task, so it is settled once that task is through.
  std::vector<Duration> after(plan.jobs.size());
  std::map<uint32_t, Duration> waiting_for_set;
  for (size_t at = order.size(); at-- > 0;) {
    PlannedJob& job = plan.jobs[order[at]];
    job.chain = job.estimate + after[order[at]];
    for (const uint32_t set : job.needs) waiting_for_set[set] = std::max(waiting_for_set[set], job.chain);
    if (at > 0 && draft.notes[order[at - 1]].task == draft.notes[order[at]].task) continue;
    for (const auto& [set, chain] : waiting_for_set) {
      for (const uint32_t member : plan.need_sets[set]) after[member] = std::max(after[member], chain);
    }
    waiting_for_set.clear();
  }
  std::ranges::sort(order, {}, [&](uint32_t job) { return std::pair(-plan.jobs[job].chain, needed_first(job)); });
  return order;
}

/// When each job could start if no runner were ever short. `order` has every job after those that it needs.
std::vector<Duration> earliest_starts(const Plan& plan, const std::vector<uint32_t>& order) {
  std::vector<Duration> starts(plan.jobs.size());
  std::vector<std::optional<Duration>> set_ends(plan.need_sets.size());
  for (const uint32_t job : order) {
    for (const uint32_t set : plan.jobs[job].needs) {
      std::optional<Duration>& end = set_ends[set];
      if (!end) {
        end = Duration(0);
        for (const uint32_t need : plan.need_sets[set]) end = std::max(*end, starts[need] + plan.jobs[need].estimate);
      }
      starts[job] = std::max(starts[job], *end);
    }
  }
  return starts;
}

/// Clears or changes the `share` of jobs that cannot be in one session, since the scheduler goes by that text too.
void separate_shares(Draft& draft, const PoolTable& pools) {
  std::map<std::pair<std::string, std::string>, std::vector<size_t>> setups;  // one task for each
  std::set<size_t> warned;
  for (size_t index = 0; index < draft.plan.jobs.size(); ++index) {
    PlannedJob& job = draft.plan.jobs[index];
    if (job.share.empty()) continue;
    const Task& task = draft.task_of(index);
    const auto warn = [&](const std::string& text) {
      if (warned.insert(draft.notes[index].task).second)
        draft.plan.warnings.push_back(to_string(task.share.place) + ": " + text);
    };
    if (const PoolConfig* pool = pools.find(job.pool); pool != nullptr && pool->agentless) {
      warn(fmt::format("the pool {} is agentless, so each job of {} gets its own session", job.pool, quote(task.name)));
      job.share.clear();
      continue;
    }
    std::vector<size_t>& seen = setups[{job.pool, job.share}];
    draft.allowance.spend_steps(seen.size(), task.share.place);
    auto same = std::ranges::find_if(seen, [&](size_t other) {
      return other == draft.notes[index].task || draft.spec.tasks[other].setup == task.setup;
    });
    if (same == seen.end()) same = seen.insert(same, draft.notes[index].task);
    if (same == seen.begin()) continue;
    warn(fmt::format("{} and {} have the same `share` and a different `setup`, so they get separate sessions",
                     quote(draft.spec.tasks[seen.front()].name), quote(task.name)));
    job.share += fmt::format(" (setup of {})", draft.spec.tasks[*same].name);
  }
}

void warn_of_unknown_times(Draft& draft, const PoolTable& pools) {
  std::set<size_t> warned;
  for (size_t index = 0; index < draft.plan.jobs.size(); ++index) {
    const PlannedJob& job = draft.plan.jobs[index];
    if (job.estimate > Duration(0) || job.share.empty()) continue;
    const PoolConfig* pool = pools.find(job.pool);
    if (pool == nullptr || !pool->cap || !warned.insert(draft.notes[index].task).second) continue;
    draft.plan.warnings.push_back(
        fmt::format("{}: {} has no `estimate` or history, so its sessions may not fit the cap of {}",
                    to_string(draft.task_of(index).place), quote(job.task), job.pool));
  }
}

class GroupPacker {
 public:
  GroupPacker(Draft& draft, const PoolTable& pools, std::vector<Duration> starts)
      : draft_(draft), plan_(draft.plan), pools_(pools), starts_(std::move(starts)) {}

  void add_sessions(const ShareGroup& group) {
    const PoolConfig* pool = pools_.find(plan_.jobs[group.front()].pool);
    const auto usable = pool != nullptr ? usable_time(*pool) : std::nullopt;
    if (!usable || group.size() == 1) return add_session(group);
    Duration room = *usable;
    for (const uint32_t job : group) room = std::min(room, *usable - draft_.notes[job].setup);
    std::vector<ShareGroup> sessions = pack(group, room);
    // A session also lasts while it waits for a job's needs, so jobs that are too far apart cannot share one.
    if (std::ranges::any_of(sessions, [&](const auto& jobs) { return periods(jobs, room).size() > 1; })) {
      sessions.clear();
      for (const ShareGroup& period : periods(group, room))
        std::ranges::move(pack(period, room), std::back_inserter(sessions));
    }
    for (const ShareGroup& jobs : sessions) add_session(jobs);
  }

 private:
  std::vector<ShareGroup> pack(const ShareGroup& group, Duration room) {
    std::vector<int64_t> sizes;
    sizes.reserve(group.size());
    for (const uint32_t job : group) sizes.push_back(plan_.jobs[job].estimate.count());
    const std::vector<uint32_t> bins = packer_.pack(sizes, room.count());
    std::vector<ShareGroup> sessions(*std::ranges::max_element(bins) + 1);
    for (size_t at = 0; at < group.size(); ++at) sessions[bins[at]].push_back(group[at]);
    return sessions;
  }

  // The jobs in their order, parted so that those of one part can all be over within `room` of its first start.
  std::vector<ShareGroup> periods(const ShareGroup& jobs, Duration room) const {
    std::map<Duration, Duration> last_end_by_start;
    for (const uint32_t job : jobs) {
      Duration& end = last_end_by_start[starts_[job]];
      end = std::max(end, starts_[job] + plan_.jobs[job].estimate);
    }
    std::vector<Duration> beginnings;
    for (const auto& [start, end] : last_end_by_start) {
      if (beginnings.empty() || end - beginnings.back() > room) beginnings.push_back(start);
    }
    std::vector<ShareGroup> parts(beginnings.size());
    for (const uint32_t job : jobs)
      parts[std::ranges::upper_bound(beginnings, starts_[job]) - beginnings.begin() - 1].push_back(job);
    return parts;
  }

  void add_session(const ShareGroup& jobs) {
    PlannedSession& session = plan_.sessions.emplace_back();
    session.pool = plan_.jobs[jobs.front()].pool;
    session.jobs = jobs;
    session.setup = draft_.notes[jobs.front()].setup;
    session.estimate = session.setup * plan_.jobs[jobs.front()].legs;
    for (const uint32_t job : jobs) session.estimate += plan_.jobs[job].estimate;
  }

  Draft& draft_;
  Plan& plan_;
  const PoolTable& pools_;
  std::vector<Duration> starts_;
  Packer packer_;
};

}  // namespace

void plan_sessions(Draft& draft, const PlanContext& context) {
  Plan& plan = draft.plan;
  const PoolTable pools(context);
  separate_shares(draft, pools);
  warn_of_unknown_times(draft, pools);

  const std::vector<uint32_t> order = order_by_chain(draft);
  GroupPacker packer(draft, pools, earliest_starts(plan, order));
  std::map<std::pair<std::string_view, std::string_view>, ShareGroup> groups;
  for (const uint32_t index : order) {
    const PlannedJob& job = plan.jobs[index];
    if (job.share.empty()) {
      packer.add_sessions({index});
    } else {
      groups[{job.pool, job.share}].push_back(index);
    }
  }
  for (const auto& [key, group] : groups) packer.add_sessions(group);

  // Jobs of one session wait for each other, so a long session is a chain too.
  std::ranges::sort(plan.sessions, {}, [&](const PlannedSession& session) {
    return std::pair(-std::max(session.estimate, plan.jobs[session.jobs.front()].chain), session.jobs.front());
  });
}

}  // namespace weft::matrix
