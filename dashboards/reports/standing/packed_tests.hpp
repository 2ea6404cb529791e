#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dashboards/reports/build_costs.hpp"

/// An attempt's test results as history keeps them: a line for each, such as "f1500 NAME" for one that failed after
/// 1.5 s. It is stored, and is read a hundred times faster than JSON.
namespace weft::reports {

/// The failed tests and then the slowest, as far as they fit.
std::string pack_tests(std::vector<TestTime> tests, size_t most_bytes);

struct PackedTest {
  std::string_view name;
  char mark = 'p';  ///< p, f or s
  double seconds = 0;
};

/// Passes over lines of another form.
std::vector<PackedTest> unpack_tests(std::string_view packed);

}  // namespace weft::reports
