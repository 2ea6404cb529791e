#include "matrix/planning/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/text.hpp"

namespace weft::matrix {
namespace {

constexpr size_t kRecentAttempts = 20;
constexpr double kHighShare = 0.9;
constexpr size_t kComparisonsPerPlan = 5'000'000;

/// By nearest rank among the newest attempts, so always a time that was measured.
Duration recent_percentile(const std::vector<double>& newest_first, double share) {
  std::vector<double> recent(newest_first.begin(),
                             newest_first.begin() + std::min(newest_first.size(), kRecentAttempts));
  if (recent.empty()) return Duration(0);
  std::ranges::sort(recent);
  const auto rank = static_cast<size_t>(std::ceil(share * static_cast<double>(recent.size())));
  return std::max(from_seconds(recent[rank - 1]), Duration(1));
}

std::vector<size_t> features_of(const Values& values) {
  std::vector<size_t> features;
  features.reserve(values.size());
  for (const auto& [name, value] : values) features.push_back(std::hash<std::string>()(name + '\0' + value));
  std::ranges::sort(features);
  return features;
}

size_t count_differences(const std::vector<size_t>& left, const std::vector<size_t>& right) {
  size_t common = 0;
  for (size_t i = 0, j = 0; i < left.size() && j < right.size();) {
    if (left[i] == right[j]) ++common;
    ++(left[i] <= right[j] ? i : j);
  }
  return std::max(left.size(), right.size()) - common;
}

std::string history_key(const std::string& task, const std::vector<size_t>& features) {
  return fmt::format("{} {:x}", task, fmt::join(features, " "));
}

/// What sets a past job apart from the one that is planned.
std::string describe_difference(const PastJob& past, const PlannedJob& job, const std::string& pool,
                                bool other_params) {
  constexpr size_t kShown = 3;
  std::vector<std::string> parts;
  for (const auto& [name, value] : past.matrix) {
    const std::string* ours = find_value(job.matrix, name);
    if ((ours == nullptr || *ours != value) && parts.size() < kShown) parts.push_back(name + "=" + value.substr(0, 40));
  }
  if (past.pool != pool) parts.push_back("pool " + past.pool);
  if (other_params) parts.emplace_back("other parameters");
  return parts.empty() ? "fewer values" : join(parts, ", ");
}

}  // namespace

History::History(std::vector<PastJob> past, const Values& params, size_t job_count)
    : most_compared_(std::max<size_t>(32, kComparisonsPerPlan / (job_count + 1))) {
  const Features wanted = features_of(params);
  for (PastJob& job : past) {
    if (job.cut_off_seconds > 0 && features_of(job.params) == wanted) {
      cut_offs_[history_key(job.task, features_of(job.matrix))].push_back(job);
    }
    if (job.seconds.empty()) continue;
    Entry entry{{},
                features_of(job.matrix),
                count_differences(features_of(job.params), wanted),
                recent_percentile(job.seconds, kHighShare)};
    entry.job = std::move(job);
    entries_.push_back(std::move(entry));
  }
  for (const Entry& entry : entries_) {
    by_values_[history_key(entry.job.task, entry.features)].push_back(&entry);
    by_task_[entry.job.task].push_back(&entry);
  }
}

const History::Entry* History::nearest(const Entries& entries, const Features& features,
                                       const std::string& pool) const {
  const Entry* best = nullptr;
  std::tuple<size_t, size_t, Duration> least;
  const size_t stride = entries.size() / most_compared_ + 1;
  for (size_t at = 0; at < entries.size(); at += stride) {
    const Entry& entry = *entries[at];
    // Of jobs that are equally near, the slowest is the safe one to plan with.
    const std::tuple distance{count_differences(entry.features, features),
                              entry.other_params + (entry.job.pool == pool ? 0 : 1), -entry.high};
    if (best != nullptr && distance >= least) continue;
    best = &entry;
    least = distance;
  }
  return best;
}

std::optional<Measured> History::find(const PlannedJob& job, const std::string& pool) const {
  std::optional<Measured> measured = find_clean(job, pool);
  if (cut_offs_.empty()) return measured;
  const auto found = cut_offs_.find(history_key(job.task, features_of(job.matrix)));
  if (found == cut_offs_.end()) return measured;
  const bool has_own_times = measured && measured->usual > Duration(0);
  for (const PastJob& past : found->second) {
    const Duration least = from_seconds(std::max(past.cut_off_seconds, past.projected_seconds));
    if ((past.pool != pool && has_own_times) || (measured && measured->estimate >= least)) continue;
    if (!measured) measured.emplace();
    measured->estimate = least;
    measured->cut_off = true;
    measured->source = "last attempt, cut off at the cap after " + format_duration(from_seconds(past.cut_off_seconds));
    measured->source += past.projected_seconds > past.cut_off_seconds ? " (projected)" : " (at least)";
  }
  return measured;
}

std::optional<Measured> History::find_clean(const PlannedJob& job, const std::string& pool) const {
  const auto same_task = by_task_.find(job.task);
  if (same_task == by_task_.end()) return std::nullopt;
  const Features features = features_of(job.matrix);
  const auto same_values = by_values_.find(history_key(job.task, features));
  const Entry* entry = nearest((same_values != by_values_.end() ? same_values : same_task)->second, features, pool);

  const PastJob& past = entry->job;
  Measured measured{.estimate = entry->high, .setup = recent_percentile(past.setup_seconds, kHighShare)};
  const std::string attempts = counted(std::min(past.seconds.size(), kRecentAttempts), "attempt");
  if (same_values != by_values_.end()) measured.peak_memory_bytes = past.peak_memory_bytes;
  if (same_values != by_values_.end() && past.pool == pool && entry->other_params == 0) {
    measured.usual = recent_percentile(past.seconds, 0.5);
    measured.source = fmt::format("history ({})", attempts);
  } else {
    measured.source = fmt::format("nearest job ({})", describe_difference(past, job, pool, entry->other_params > 0));
  }
  return measured;
}

}  // namespace weft::matrix
