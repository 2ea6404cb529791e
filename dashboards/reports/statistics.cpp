#include "dashboards/reports/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace weft::reports {
namespace {

double variance_of_mean(const std::vector<double>& values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  const double count = values.size();
  return std::max(squares / (count - 1), kLeastNoise * kLeastNoise) / count;
}

}  // namespace

double mean(const std::vector<double>& values) {
  return values.empty() ? 0 : std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  const double position = share * (values.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], position - below);
}

std::optional<Interval> mean_interval(const std::vector<double>& values, double confidence) {
  if (values.size() < 2) return std::nullopt;
  const double reach = two_sided_t(confidence, values.size() - 1) * std::sqrt(variance_of_mean(values));
  return Interval{mean(values) - reach, mean(values) + reach};
}

std::optional<Interval> difference_interval(const std::vector<double>& a, const std::vector<double>& b,
                                            double confidence) {
  if (a.size() < 2 || b.size() < 2) return std::nullopt;
  const double of_a = variance_of_mean(a);
  const double of_b = variance_of_mean(b);
  const double freedom = (of_a + of_b) * (of_a + of_b) / (of_a * of_a / (a.size() - 1) + of_b * of_b / (b.size() - 1));
  const double reach = two_sided_t(confidence, freedom) * std::sqrt(of_a + of_b);
  return Interval{mean(b) - mean(a) - reach, mean(b) - mean(a) + reach};
}

double two_sided_t(double confidence, double freedom) {
  return boost::math::quantile(boost::math::students_t(freedom), 1 - (1 - confidence) / 2);
}

}  // namespace weft::reports
