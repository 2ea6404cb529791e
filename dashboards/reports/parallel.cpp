#include "dashboards/reports/parallel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/decimal.hpp"

namespace weft::reports {
namespace {

// The rest is for the system and the page cache.
constexpr double kUsableMemory = 0.9;
constexpr double kWellUsed = 0.75;
constexpr int kLargestParallel = 1024;

double cores_used(const Observation& one) { return *one.cpu_seconds / one.seconds; }

// Safe even if the hungriest commands all run at once. Without records, each busy core is taken to need the same.
std::optional<int> safe_parallel(const Observation& one) {
  std::vector<int64_t> peaks = one.costs ? one.costs->memory_peaks : std::vector<int64_t>();
  if (peaks.empty() && one.peak_memory_bytes)
    peaks = {*one.peak_memory_bytes / std::max<int64_t>(1, std::llround(cores_used(one)))};
  if (peaks.empty() || one.runner.memory == 0) return std::nullopt;
  double left = kUsableMemory * static_cast<double>(one.runner.memory);
  int count = 0;
  for (; count < kLargestParallel; ++count) {
    left -= static_cast<double>(peaks[std::min<size_t>(count, peaks.size() - 1)]);
    if (left < 0) break;
  }
  return std::max(count, 1);
}

std::string parallel_advice(const Observation& one, std::optional<int> safe) {
  const int cpus = one.runner.cpus;
  const double used = cores_used(one);
  const int seen = one.costs ? one.costs->parallel_seen : 0;
  if (safe && *safe < seen)
    return fmt::format("Lower -j from {} to {}: the hungriest commands together exceed the memory.", seen, *safe);
  if (one.cause == Cause::out_of_memory) return "It ran out of memory: lower -j, or take a runner with more.";
  if (cpus == 0) return "Give the pool's `cpus` to see how many were idle.";
  if (used >= kWellUsed * cpus) return "It keeps its cores busy.";

  if (cpus == 1) return fmt::format("It used {:.1f} of its one core, and waited for the rest of the time.", used);

  const std::string head = fmt::format("It used {:.1f} of {} cores.", used, cpus);
  const int best = std::min(cpus, safe.value_or(cpus));
  const int at_once = seen > 0 ? seen : static_cast<int>(std::ceil(used));
  if (best <= at_once && best < cpus)
    return fmt::format("{} Memory allows only -j{}: take fewer cores or more memory.", head, best);
  if (seen == 0) return fmt::format("{} If it builds, try -j{}; else take a smaller runner.", head, best);
  const CostSummary& costs = *one.costs;
  if (costs.busy_seconds < one.seconds / 2) {
    return fmt::format("{} Only {} of its {} is building: speed up the other steps, or take a smaller runner.", head,
                       format_duration(from_seconds(costs.busy_seconds)), format_duration(from_seconds(one.seconds)));
  }
  if (seen < best && costs.longest_seconds < 0.8 * costs.busy_seconds) {
    return fmt::format("{} At most {} ran at once: raise -j to {}.", head, seen, best);
  }
  return fmt::format("{} More -j will not help; the longest command is {}, at {}.", head, costs.longest,
                     format_duration(from_seconds(costs.longest_seconds)));
}

}  // namespace

Json advise_parallel(const std::vector<Observation>& observations) {
  std::vector<const Observation*> measured;
  for (const auto& one : observations) {
    if (one.cpu_seconds && one.seconds > 0) measured.push_back(&one);
  }
  std::ranges::sort(measured, {},
                    [](const Observation* one) { return *one->cpu_seconds - one->runner.cpus * one->seconds; });
  Json jobs = Json::array();
  for (const Observation* one : measured) {
    const auto safe = safe_parallel(*one);
    const bool recorded = one->costs && !one->costs->memory_peaks.empty();
    jobs.push_back(
        {{"job", one->job},
         {"name", one->name},
         {"cpus", one->runner.cpus > 0 ? Json(one->runner.cpus) : Json()},
         {"used_cpus", rounded(cores_used(*one))},
         {"memory_bytes", one->runner.memory > 0 ? Json(one->runner.memory) : Json()},
         {"peak_memory_bytes", or_null(one->peak_memory_bytes)},
         {"hungriest", recorded
                           ? Json{{"output", one->costs->hungriest}, {"peak_memory_bytes", one->costs->memory_peaks[0]}}
                           : Json()},
         {"parallel_seen", one->costs && one->costs->parallel_seen > 0 ? Json(one->costs->parallel_seen) : Json()},
         {"safe_parallel", or_null(safe)},
         {"advice", parallel_advice(*one, safe)}});
  }
  return {{"jobs", jobs}};
}

}  // namespace weft::reports
