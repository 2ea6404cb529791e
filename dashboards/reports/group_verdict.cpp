#include "dashboards/reports/group_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "common/decimal.hpp"
#include "dashboards/reports/statistics.hpp"

namespace weft::reports {
namespace {

using Pairs = std::vector<const Pair*>;
using Measure = std::optional<double> (*)(const Observation&);

constexpr double kSameWithin = 1.05;
// Counted as pairs of equal weight: three of about the same length are enough.
constexpr double kFewestPairsForOneRun = 2.5;

std::optional<double> seconds_measure(const Observation& one) { return one.seconds; }
std::optional<double> cpu_measure(const Observation& one) { return one.cpu_seconds; }

std::optional<double> link_share_measure(const Observation& one) {
  if (!one.costs || one.costs->link_cpu_seconds <= 0) return std::nullopt;
  return one.costs->link_cpu_seconds / one.costs->cpu_seconds;
}

std::optional<double> bytes_measure(const Observation& one) {
  if (one.artifact_bytes) return static_cast<double>(*one.artifact_bytes);
  if (!one.costs || one.costs->linked_bytes == 0) return std::nullopt;
  return static_cast<double>(one.costs->linked_bytes);
}

std::vector<double> measures(const Sample& sample, Measure measure) {
  std::vector<double> values;
  for (const Observation* one : sample) {
    if (const auto value = measure(*one)) values.push_back(*value);
  }
  return values;
}

// Each side's mean over the jobs of their medians, from the jobs that have the measure on both.
Json typical(const Pairs& pairs, Measure measure) {
  std::vector<double> a;
  std::vector<double> b;
  for (const Pair* pair : pairs) {
    const auto of_a = measures(pair->sides[0], measure);
    const auto of_b = measures(pair->sides[1], measure);
    if (of_a.empty() || of_b.empty()) continue;
    a.push_back(median(of_a));
    b.push_back(median(of_b));
  }
  if (a.empty()) return {{"a", nullptr}, {"b", nullptr}};
  if (measure == bytes_measure) return {{"a", std::llround(mean(a))}, {"b", std::llround(mean(b))}};
  return {{"a", rounded(mean(a))}, {"b", rounded(mean(b))}};
}

double mean_log(const Sample& sample) {
  double sum = 0;
  for (const Observation* one : sample) sum += std::log(one->seconds);
  return sum / static_cast<double>(sample.size());
}

struct LogRatio {
  double value = 0;
  std::optional<Interval> interval;
  bool across_runs = false;
};

struct Weighted {
  double value = 0;
  double weight = 0;
};

double total_weight(const std::vector<Weighted>& items) {
  double total = 0;
  for (const auto& item : items) total += item.weight;
  return total;
}

double weighted_mean(const std::vector<Weighted>& items) {
  double sum = 0;
  for (const auto& item : items) sum += item.weight * item.value;
  return sum / total_weight(items);
}

// None where a few items outweigh the rest, since the spread of the light ones says little about theirs.
std::optional<Interval> weighted_interval(const std::vector<Weighted>& items, double confidence) {
  const double centre = weighted_mean(items);
  const double total = total_weight(items);
  double squared_shares = 0;
  std::vector<double> influences;
  for (const auto& [value, weight] : items) {
    squared_shares += weight / total * weight / total;
    influences.push_back(centre + static_cast<double>(items.size()) * weight / total * (value - centre));
  }
  return 1 / squared_shares < kFewestPairsForOneRun ? std::nullopt : mean_interval(influences, confidence);
}

// A job weighs as much as it takes, so that quick checks do not dilute what happens to the build.
// Jobs of one run share their luck, such as a slow network, so a run is one sample however many jobs it has.
// Only where a side has a single run does the spread between its jobs stand in.
LogRatio estimate_log_ratio(const Pairs& pairs, double confidence) {
  std::vector<Weighted> by_pair;
  std::array<std::map<int64_t, std::vector<Weighted>>, 2> by_run;
  for (const Pair* pair : pairs) {
    const double a = mean_log(pair->sides[0]);
    const double b = mean_log(pair->sides[1]);
    const double centre = (a + b) / 2;
    by_pair.push_back({b - a, std::exp(centre)});
    for (size_t side = 0; side < 2; ++side) {
      for (const Observation* one : pair->sides[side]) {
        by_run[side][one->run].push_back({std::log(one->seconds) - centre, std::exp(centre)});
      }
    }
  }
  std::array<std::vector<double>, 2> runs;
  for (size_t side = 0; side < 2; ++side) {
    for (const auto& [run, jobs] : by_run[side]) runs[side].push_back(weighted_mean(jobs));
  }
  const auto interval = difference_interval(runs[0], runs[1], confidence);
  if (interval) return {mean(runs[1]) - mean(runs[0]), interval, true};
  return {weighted_mean(by_pair), weighted_interval(by_pair, confidence)};
}

std::string verdict_of(const std::optional<Interval>& ratio) {
  if (!ratio) return "unsettled";
  if (ratio->low > 1 / kSameWithin && ratio->high < kSameWithin) return "same";
  if (ratio->low > 1) return "slower";
  return ratio->high < 1 ? "faster" : "unsettled";
}

std::string side_name(const Contrast& contrast, size_t side) {
  return contrast.by + (contrast.by == "run" ? " " : "=") + (side == 0 ? contrast.a : contrast.b);
}

std::string verdict_sentence(const Contrast& contrast, const LogRatio& estimate, const std::optional<Interval>& ratio) {
  const std::string head = fmt::format("{} took {:.2f}x the time of {}", side_name(contrast, 1),
                                       std::exp(estimate.value), side_name(contrast, 0));
  if (!ratio) return head + ", but so few samples cannot settle the question.";
  const std::string verdict = verdict_of(ratio);
  return fmt::format("{} ({:.2f} to {:.2f}): {}{}.", head, ratio->low, ratio->high,
                     verdict == "unsettled" ? "these samples cannot settle which is faster"
                     : verdict == "same"    ? "the same within 5%"
                                            : verdict,
                     estimate.across_runs ? "" : ", though one run cannot show the noise between runs");
}

// The share of the cap that the side's slowest attempt left.
Json headroom(const Pairs& pairs, size_t side) {
  std::optional<double> least;
  for (const Pair* pair : pairs) {
    for (const Observation* one : pair->sides[side]) {
      if (!one->cap_seconds) continue;
      const double left = pair->capped[side] > 0 ? 0 : 1 - (one->seconds + one->setup_seconds) / *one->cap_seconds;
      least = std::min(least.value_or(1), rounded(left));
    }
  }
  return or_null(least);
}

Json sample_counts(const Pairs& pairs) {
  std::array<size_t, 2> counts{};
  for (const Pair* pair : pairs) {
    for (size_t side = 0; side < 2; ++side) counts[side] += pair->sides[side].size();
  }
  return {{"a", counts[0]}, {"b", counts[1]}};
}

Json run_counts(const Pairs& pairs) {
  std::array<std::set<int64_t>, 2> runs;
  for (const Pair* pair : pairs) {
    for (size_t side = 0; side < 2; ++side) {
      for (const Observation* one : pair->sides[side]) runs[side].insert(one->run);
    }
  }
  return {{"a", runs[0].size()}, {"b", runs[1].size()}};
}

void add_breaches(Json& group, const std::vector<Breach>& breaches, const Contrast& contrast) {
  Json over_cap = {{"a", Json::array()}, {"b", Json::array()}};
  for (const auto& [one, side] : breaches) {
    over_cap[side == 0 ? "a" : "b"].push_back(one->name);
    group["headroom"][side == 0 ? "a" : "b"] = 0;
  }
  group["over_cap"] = over_cap;
  if (breaches.empty()) return;
  group["verdict"] = "unsettled";
  if (over_cap["a"].empty()) group["verdict"] = "slower";
  if (over_cap["b"].empty()) group["verdict"] = "faster";
  group["summary"] =
      fmt::format("{}. The jobs that finished both ways took {:.2f}x the time with {}.",
                  describe_breach(breaches[0], contrast), group["ratio"].get<double>(), side_name(contrast, 1));
}

}  // namespace

std::string describe_breach(const Breach& breach, const Contrast& contrast) {
  return fmt::format("{} ran out of time with {}, and not with {}", breach.observation->name,
                     side_name(contrast, breach.side), side_name(contrast, 1 - breach.side));
}

Json judge_group(const std::string& name, const Pairs& pairs, const std::vector<Breach>& breaches,
                 const Contrast& contrast, double confidence) {
  const LogRatio estimate = estimate_log_ratio(pairs, confidence);
  std::optional<Interval> ratio;
  // Two samples a side can give bounds too wide for a double.
  const auto bound = [](double log) { return std::exp(std::clamp(log, -7.0, 7.0)); };
  if (estimate.interval) ratio = {bound(estimate.interval->low), bound(estimate.interval->high)};
  Json jobs = Json::array();
  for (const Pair* pair : pairs) {
    Json params = Json::object();
    for (const auto& [key, value] : pair->sides[1][0]->params) {
      if (key != contrast.by && contrast.by != "run") params[key] = value;
    }
    jobs.push_back({{"name", pair->sides[1][0]->name},
                    {"pool", pair->sides[1][0]->pool},
                    {"params", params},
                    {"ratio", rounded(std::exp(mean_log(pair->sides[1]) - mean_log(pair->sides[0])))},
                    {"samples", sample_counts({pair})},
                    {"seconds", typical({pair}, seconds_measure)},
                    {"bytes", typical({pair}, bytes_measure)}});
  }
  Json group = {{"name", name},
                {"verdict", verdict_of(ratio)},
                {"summary", verdict_sentence(contrast, estimate, ratio)},
                {"ratio", rounded(std::exp(estimate.value))},
                {"interval", ratio ? Json{{"low", rounded(ratio->low)}, {"high", rounded(ratio->high)}} : Json()},
                {"confidence", confidence},
                {"pairs", pairs.size()},
                {"samples", sample_counts(pairs)},
                {"runs", run_counts(pairs)},
                {"seconds", typical(pairs, seconds_measure)},
                {"cpu_seconds", typical(pairs, cpu_measure)},
                {"link_share", typical(pairs, link_share_measure)},
                {"bytes", typical(pairs, bytes_measure)},
                {"headroom", {{"a", headroom(pairs, 0)}, {"b", headroom(pairs, 1)}}},
                {"cap_seconds", or_null(pairs[0]->sides[1][0]->cap_seconds)},
                {"jobs", jobs}};
  add_breaches(group, breaches, contrast);
  return group;
}

}  // namespace weft::reports
