#include "dashboards/reports/pairing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "dashboards/reports/statistics.hpp"

namespace weft::reports {
namespace {

constexpr size_t kNewestKept = 20;
constexpr double kHungFactor = 3;
// A busy machine alone can triple a build of a moment.
constexpr double kShortestHangSeconds = 10;

using Sides = std::array<Sample, 2>;

/// Tells which jobs are alike. A value derived from the axis in question changes with it, and must not part them.
class Likeness {
 public:
  Likeness(const Sides& sides, const Contrast& contrast) : by_(contrast.by) {
    for (size_t side = 0; side < 2; ++side) {
      for (const Observation* one : sides[side]) {
        for (const auto& [key, value] : one->matrix) values_[{one->task, key}][side].insert(value);
        values_[{one->task, ""}][side].insert(one->pool);
      }
    }
  }

  std::string key(const Observation& one) const {
    if (by_ == "run") return one.name;
    const bool by_axis = find_value(one.matrix, by_) != nullptr;
    Json key = {one.spec, by_axis ? one.task : one.name};
    for (const auto& [name, value] : by_axis ? one.matrix : Values()) {
      if (!follows_contrast(one.task, name)) key.push_back(name + "=" + value);
    }
    if (by_ != "pool" && !(by_axis && follows_contrast(one.task, ""))) key.push_back(one.pool);
    for (const auto& [name, value] : one.params) {
      if (name != by_) key.push_back(name + "=" + value);
    }
    return dump_json(key);
  }

 private:
  bool follows_contrast(const std::string& task, const std::string& name) const {
    const auto& sides = values_.at({task, name});
    return std::ranges::none_of(sides[0], [&](const std::string& value) { return sides[1].contains(value); });
  }

  std::string by_;
  std::map<std::pair<std::string, std::string>, std::array<std::set<std::string>, 2>> values_;
};

// Removes those for which `objection` gives a reason.
template <typename Objection>
void leave_out(Sample& sample, std::vector<LeftOut>& left_out, const Objection& objection) {
  Sample kept;
  for (const Observation* one : sample) {
    std::string reason = objection(*one);
    if (reason.empty()) kept.push_back(one);
    if (!reason.empty()) left_out.push_back({one, std::move(reason)});
  }
  sample = std::move(kept);
}

std::string why_not_clean(const Observation& one) {
  if (one.rescued) return "it stalled and was rescued";
  if (one.cause == Cause::stalled) return "it stalled";
  if (one.state != State::passed) return to_string(one.state) + (one.cause ? ": " + to_string(*one.cause) : "");
  return one.seconds > 0 ? "" : "it has no duration";
}

bool ran_out_of_time(const Observation* one) {
  return one->cause == Cause::session_cap || one->cause == Cause::timeout;
}

void note_breach(const Pair& pair, std::vector<Breach>& breaches) {
  for (size_t side = 0; side < 2; ++side) {
    const bool other_passes =
        pair.capped[1 - side] == 0 && std::ranges::any_of(pair.sides[1 - side], &Observation::is_clean);
    if (other_passes && pair.capped[side] > 0 && 2 * std::ptrdiff_t{pair.capped[side]} >= std::ssize(pair.sides[side]))
      breaches.push_back({*std::ranges::find_if(pair.sides[side], ran_out_of_time), side});
  }
}

std::string cache_of(const Observation& one) { return one.costs ? one.costs->cache : "cold"; }

void keep_one_cache_state(Sides& sides, std::vector<LeftOut>& left_out) {
  std::map<std::string, std::array<size_t, 2>> counts;
  for (size_t side = 0; side < 2; ++side) {
    for (const Observation* one : sides[side]) ++counts[cache_of(*one)][side];
  }
  if (counts.size() < 2) return;
  // The state with most on its thinner side; among equals "cold", which sorts first.
  const auto thinner = [](const auto& entry) { return std::min(entry.second[0], entry.second[1]); };
  const auto best = std::ranges::max_element(counts, {}, thinner);
  const bool shared = thinner(*best) > 0;
  for (auto& sample : sides) {
    leave_out(sample, left_out, [&](const Observation& one) {
      if (shared && cache_of(one) == best->first) return std::string();
      return fmt::format("its cache was {}, {}", cache_of(one),
                         shared ? "not " + best->first : "unlike any on the other side");
    });
  }
}

// The code changes too, so an experiment on one commit beats the history around it.
void prefer_common_commits(Sides& sides, std::vector<LeftOut>& left_out) {
  std::map<std::string, std::array<size_t, 2>> counts;
  for (size_t side = 0; side < 2; ++side) {
    for (const Observation* one : sides[side]) ++counts[one->commit][side];
  }
  std::erase_if(counts, [](const auto& entry) { return entry.second[0] == 0 || entry.second[1] == 0; });
  const auto in_common = [&](const Observation* one) { return counts.contains(one->commit); };
  if (std::ranges::count_if(sides[0], in_common) < 2 || std::ranges::count_if(sides[1], in_common) < 2) return;
  for (auto& sample : sides) {
    leave_out(sample, left_out,
              [&](const Observation& one) { return in_common(&one) ? "" : "its commit was built only one way"; });
  }
}

// History from before weft has hung builds that nobody marked.
void drop_hung(Sample& sample, std::vector<LeftOut>& left_out) {
  if (sample.size() < 3) return;
  std::vector<double> seconds;
  for (const Observation* one : sample) seconds.push_back(one->seconds);
  const double usual = median(seconds);
  leave_out(sample, left_out, [&](const Observation& one) {
    return one.seconds > std::max(kHungFactor * usual, usual + kShortestHangSeconds)
               ? fmt::format("it took {:.0f} times the usual, as if it hung", one.seconds / usual)
               : "";
  });
}

}  // namespace

std::optional<std::string> value_of(const Observation& observation, const std::string& key) {
  if (key == "run") return std::to_string(observation.run);
  if (const std::string* value = find_value(observation.matrix, key)) return *value;
  if (const std::string* value = find_value(observation.params, key)) return *value;
  if (key == "pool") return observation.pool;
  if (key == "task") return observation.task;
  if (key == "commit" && !observation.commit.empty()) return observation.commit;
  return std::nullopt;
}

Pairing pair_like_jobs(const std::vector<Observation>& observations, const Contrast& contrast) {
  Sides all;
  for (const auto& one : observations) {
    const auto value = value_of(one, contrast.by);
    if (value == contrast.a || value == contrast.b) all[value == contrast.a ? 0 : 1].push_back(&one);
  }
  const Likeness likeness(all, contrast);
  Pairing pairing;
  std::map<std::string, Pair> pairs;
  for (size_t side = 0; side < 2; ++side) {
    for (const Observation* one : all[side]) {
      Pair& pair = pairs[likeness.key(*one)];
      if (pair.sides[side].size() == kNewestKept) continue;
      pair.sides[side].push_back(one);
      const int capped = ran_out_of_time(one) ? 1 : 0;
      pair.capped[side] += capped;
      pairing.capped[side] += capped;
    }
  }
  for (auto& [key, pair] : pairs) {
    note_breach(pair, pairing.breaches);
    for (auto& sample : pair.sides) leave_out(sample, pairing.left_out, why_not_clean);
    keep_one_cache_state(pair.sides, pairing.left_out);
    prefer_common_commits(pair.sides, pairing.left_out);
    for (auto& sample : pair.sides) drop_hung(sample, pairing.left_out);
    if (!pair.sides[0].empty() && !pair.sides[1].empty()) {
      pairing.pairs.push_back(std::move(pair));
      continue;
    }
    for (auto& sample : pair.sides) {
      leave_out(sample, pairing.left_out, [](const Observation&) { return "no like job passed on the other side"; });
    }
  }
  return pairing;
}

}  // namespace weft::reports
