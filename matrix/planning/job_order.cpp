#include <set>

#include "matrix/plan.hpp"

namespace weft::matrix {

std::vector<uint32_t> needs_first(const Plan& plan) {
  std::vector<std::vector<uint32_t>> sets_with(plan.jobs.size());
  std::vector<std::vector<uint32_t>> waiters(plan.need_sets.size());
  std::vector<size_t> open_jobs(plan.need_sets.size());
  std::vector<size_t> open_sets(plan.jobs.size());
  for (uint32_t set = 0; set < plan.need_sets.size(); ++set) {
    open_jobs[set] = plan.need_sets[set].size();
    for (const uint32_t job : plan.need_sets[set]) sets_with[job].push_back(set);
  }
  std::set<uint32_t> ready;
  for (uint32_t job = 0; job < plan.jobs.size(); ++job) {
    for (const uint32_t set : plan.jobs[job].needs) {
      waiters[set].push_back(job);
      if (open_jobs[set] > 0) ++open_sets[job];
    }
    if (open_sets[job] == 0) ready.insert(job);
  }
  std::vector<uint32_t> order;
  while (!ready.empty()) {
    order.push_back(*ready.begin());
    ready.erase(ready.begin());
    for (const uint32_t set : sets_with[order.back()]) {
      if (--open_jobs[set] > 0) continue;
      for (const uint32_t waiter : waiters[set]) {
        if (--open_sets[waiter] == 0) ready.insert(waiter);
      }
    }
  }
  return order;
}

}  // namespace weft::matrix
