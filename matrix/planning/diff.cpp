#include "matrix/planning/diff.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

namespace weft::matrix {
namespace {

/// For each set of needs, a number that depends only on its jobs' names.
std::vector<size_t> need_fingerprints(const Plan& plan) {
  std::vector<size_t> fingerprints;
  for (const auto& set : plan.need_sets) {
    size_t& sum = fingerprints.emplace_back(0);
    for (const uint32_t job : set) sum += std::hash<std::string>()(plan.jobs[job].name);
  }
  return fingerprints;
}

size_t needs_of(const PlannedJob& job, const std::vector<size_t>& fingerprints) {
  size_t sum = 0;
  for (const uint32_t set : job.needs) sum += fingerprints[set];
  return sum;
}

std::vector<std::string> differing_keys(const PlannedJob& before, const PlannedJob& after) {
  std::vector<std::string> keys;
  const auto compare = [&](const char* key, const auto& left, const auto& right) {
    if (left != right) keys.emplace_back(key);
  };
  const auto sorted = [](Values values) {
    std::ranges::sort(values);
    return values;
  };
  compare("matrix", sorted(before.matrix), sorted(after.matrix));
  compare("run", before.work->steps, after.work->steps);
  compare("setup", before.work->setup, after.work->setup);
  compare("shell", before.work->shell, after.work->shell);
  compare("env", sorted(before.work->env), sorted(after.work->env));
  compare("secrets", before.work->secrets, after.work->secrets);
  compare("artifacts", before.work->artifacts, after.work->artifacts);
  compare("keep", before.work->keep, after.work->keep);
  compare("checkout", before.work->checkout, after.work->checkout);
  compare("container", before.work->container, after.work->container);
  compare("check", before.work->check, after.work->check);
  compare("reuse", before.work->reuse, after.work->reuse);
  compare("timeout", before.work->timeout, after.work->timeout);
  compare("kill-after", before.work->kill_after, after.work->kill_after);
  compare("stall", before.work->stall, after.work->stall);
  compare("rescue", before.work->rescue, after.work->rescue);
  compare("cache", before.work->cache, after.work->cache);
  compare("resume", before.work->resume, after.work->resume);
  compare("spread", before.work->spread, after.work->spread);
  compare("pool", before.rules->pools, after.rules->pools);
  compare("share", before.share, after.share);
  compare("estimate", before.estimate, after.estimate);
  compare("cpus", before.rules->resources.cpus, after.rules->resources.cpus);
  compare("memory", before.rules->resources.memory, after.rules->resources.memory);
  compare("gpus", before.rules->resources.gpus, after.rules->resources.gpus);
  compare("retries", before.rules->retries, after.rules->retries);
  compare("allow-failure", std::pair(before.rules->allow_any_failure, before.rules->allowed_causes),
          std::pair(after.rules->allow_any_failure, after.rules->allowed_causes));
  return keys;
}

}  // namespace

PlanDiff diff_plans(const Plan& before, const Plan& after) {
  const std::vector<size_t> sets_before = need_fingerprints(before);
  const std::vector<size_t> sets_after = need_fingerprints(after);
  std::unordered_map<std::string_view, const PlannedJob*> unmatched;
  for (const PlannedJob& job : before.jobs) unmatched[job.name] = &job;
  PlanDiff diff;
  for (const PlannedJob& job : after.jobs) {
    const auto earlier = unmatched.extract(job.name);
    if (earlier.empty()) {
      diff.added.push_back(&job);
      continue;
    }
    std::vector<std::string> keys = differing_keys(*earlier.mapped(), job);
    if (needs_of(*earlier.mapped(), sets_before) != needs_of(job, sets_after)) keys.emplace_back("needs");
    if (keys.empty()) {
      ++diff.unchanged;
    } else {
      diff.changed.push_back({&job, std::move(keys)});
    }
  }
  for (const PlannedJob& job : before.jobs) {
    if (unmatched.contains(job.name)) diff.removed.push_back(&job);
  }
  return diff;
}

}  // namespace weft::matrix
