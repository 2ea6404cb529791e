#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "dashboards/reports/build_costs.hpp"

namespace weft::client {

/// Whether a file that starts so is one that `parse_test_times` reads.
bool is_test_report(std::string_view head);

/// JUnit XML, GoogleTest's XML and JSON, and CTest's Test.xml and LastTest.log. Throws InputError with `name`.
std::vector<reports::TestTime> parse_test_times(const std::string& text, const std::string& name);

/// The tests of several reports. CTest and GoogleTest often report the same test, which counts once, as does a copy of
/// a report. A name that one tool gives again is another test or another run, and becomes "NAME #2".
class TestReports {
 public:
  /// Throws as `parse_test_times` does.
  void add(const std::string& text, const std::string& name);
  std::vector<reports::TestTime> take() { return std::move(tests_); }

 private:
  std::vector<reports::TestTime> tests_;
  std::unordered_set<size_t> reports_;
  std::unordered_set<std::string> names_;
  std::map<std::string_view, std::unordered_map<std::string, int>> times_by_writer_;
};

}  // namespace weft::client
