#include "dashboards/reports/standing/packed_tests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/text.hpp"
#include "common/units.hpp"

namespace weft::reports {

std::string pack_tests(std::vector<TestTime> tests, size_t most_bytes) {
  std::ranges::sort(tests, {}, [](const TestTime& test) {
    return std::tuple(test.state != "failed", -test.seconds, std::string_view(test.name));
  });
  std::string packed;
  for (const TestTime& test : tests) {
    const char mark = test.state == "failed" || test.state == "passed" ? test.state[0] : 's';
    const std::string line = fmt::format("{}{} {}\n", mark, std::llround(test.seconds * 1000), display_text(test.name));
    if (packed.size() + line.size() > most_bytes) break;
    packed += line;
  }
  return packed;
}

std::vector<PackedTest> unpack_tests(std::string_view packed) {
  std::vector<PackedTest> tests;
  while (!packed.empty()) {
    const std::string_view line = packed.substr(0, packed.find('\n'));
    packed.remove_prefix(std::min(packed.size(), line.size() + 1));
    const size_t space = line.find(' ');
    if (space == std::string_view::npos || line.find_first_of("pfs") != 0) continue;
    if (const auto time = parse_integer(line.substr(1, space - 1)))
      tests.push_back({line.substr(space + 1), line[0], to_seconds(Duration(*time))});
  }
  return tests;
}

}  // namespace weft::reports
