#include "dashboards/reports/shifts.hpp"

#include <algorithm>
#include <cmath>

#include "dashboards/reports/statistics.hpp"

namespace weft::reports {
namespace {

constexpr size_t kShortestLevel = 3;
constexpr double kSmallestShift = 0.05;
constexpr double kFalseShiftRate = 0.04;

/// Where each level begins, and then the length of the series.
using Bounds = std::vector<size_t>;

double typical_step(const std::vector<double>& values) {
  std::vector<double> steps;
  for (size_t i = 1; i < values.size(); ++i) steps.push_back(std::abs(values[i] - values[i - 1]));
  return median(steps);
}

// A hung build must neither pass for a new level nor hide one by inflating the noise.
std::vector<double> without_spikes(const std::vector<double>& values) {
  const double limit = std::max(6 * typical_step(values), 0.25);
  std::vector<double> calm = values;
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t first = std::min(i < 2 ? 0 : i - 2, values.size() - 5);
    const double local = median({values.begin() + first, values.begin() + first + 5});
    if (std::abs(values[i] - local) > limit) calm[i] = local;
  }
  return calm;
}

/// The squared error that one level leaves over any stretch of a series.
class LevelErrors {
 public:
  explicit LevelErrors(const std::vector<double>& values) {
    for (const double value : values) {
      sums_.push_back(sums_.back() + value);
      squares_.push_back(squares_.back() + value * value);
    }
  }

  size_t size() const { return sums_.size() - 1; }

  double of(size_t first, size_t last) const {
    const double sum = sums_[last] - sums_[first];
    return squares_[last] - squares_[first] - sum * sum / static_cast<double>(last - first);
  }

  double of(const Bounds& bounds) const {
    double total = 0;
    for (size_t i = 1; i < bounds.size(); ++i) total += of(bounds[i - 1], bounds[i]);
    return total;
  }

 private:
  std::vector<double> sums_{0};
  std::vector<double> squares_{0};
};

// PELT (Killick, Fearnhead and Eckley, 2012): the levels with the least error plus `penalty` for each.
Bounds best_levels(const LevelErrors& errors, double penalty) {
  std::vector<double> least(errors.size() + 1);
  std::vector<size_t> last_start(errors.size() + 1);
  std::vector<size_t> starts{0};
  for (size_t end = kShortestLevel; end <= errors.size(); ++end) {
    if (const size_t newest = end - kShortestLevel; newest >= kShortestLevel) {
      // A start that is already worse than a new level would be can never be the best again.
      std::erase_if(starts, [&](size_t start) { return least[start] + errors.of(start, newest) > least[newest]; });
      starts.push_back(newest);
    }
    const auto cost = [&](size_t start) { return least[start] + errors.of(start, end) + penalty; };
    last_start[end] = *std::ranges::min_element(starts, {}, cost);
    least[end] = cost(last_start[end]);
  }
  Bounds bounds{errors.size()};
  while (bounds.back() > 0) bounds.push_back(last_start[bounds.back()]);
  std::ranges::reverse(bounds);
  return bounds;
}

// The gain that a change must bring to beat chance at every place it could have been.
double penalty_for(const LevelErrors& errors, const Bounds& bounds) {
  const double count = errors.size();
  const double freedom = count - static_cast<double>(bounds.size() - 1);
  const double t = two_sided_t(1 - kFalseShiftRate / (count - 2 * kShortestLevel + 1), freedom);
  return t * t * std::max(errors.of(bounds) / freedom, kLeastNoise * kLeastNoise);
}

// The noise is what the levels leave, and the levels depend on the noise. Starting from too many levels, and not from
// one, keeps a step from passing for noise.
Bounds find_levels(const std::vector<double>& values) {
  const LevelErrors errors(values);
  const double noise = std::max(typical_step(values), kLeastNoise);
  Bounds bounds = best_levels(errors, 2 * std::log(values.size()) * noise * noise);
  for (size_t before = SIZE_MAX; bounds.size() < before;) {
    before = bounds.size();
    bounds = best_levels(errors, penalty_for(errors, bounds));
  }
  return bounds;
}

}  // namespace

std::vector<Shift> find_shifts(const std::vector<double>& seconds) {
  if (seconds.size() < 2 * kShortestLevel) return {};
  std::vector<double> logs;
  logs.reserve(seconds.size());
  for (const double value : seconds) logs.push_back(std::log(std::max(value, 0.001)));
  const Bounds bounds = find_levels(without_spikes(logs));
  const auto level = [&](size_t i) { return median({seconds.begin() + bounds[i], seconds.begin() + bounds[i + 1]}); };
  std::vector<Shift> shifts;
  for (size_t i = 1; i + 1 < bounds.size(); ++i) {
    const Shift shift{bounds[i], level(i - 1), level(i)};
    if (shift.before > 0 && std::abs(shift.after / shift.before - 1) >= kSmallestShift) shifts.push_back(shift);
  }
  return shifts;
}

}  // namespace weft::reports
