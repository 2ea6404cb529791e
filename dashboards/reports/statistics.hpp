#pragma once

#include <optional>
#include <vector>

namespace weft::reports {

/// No timing is steadier than this; without a floor, equal values would make any difference certain.
constexpr double kLeastNoise = 0.002;

/// All three give 0 for no values. Quantiles are interpolated.
double mean(const std::vector<double>& values);
double median(std::vector<double> values);
double quantile(std::vector<double> values, double share);

struct Interval {
  double low = 0;
  double high = 0;
};

/// Student's interval for the mean. None with fewer than two values.
std::optional<Interval> mean_interval(const std::vector<double>& values, double confidence);
/// Welch's interval for mean(b) - mean(a). None unless each side has two values.
std::optional<Interval> difference_interval(const std::vector<double>& a, const std::vector<double>& b,
                                            double confidence);

/// How many standard errors chance stays within, with that confidence.
double two_sided_t(double confidence, double freedom);

}  // namespace weft::reports
