// .ninja_log, and the test reports that are read beside it.
#include "client/costs/ninja_log.hpp"

#include <string>

#include "client/costs/test_times.hpp"
#include "tests/fuzz/target.hpp"

void fuzz(std::string_view input) {
  using namespace weft::client;
  if (is_test_report(input)) {
    parse_test_times(std::string(input), "report");
    return;
  }
  const NinjaLog log{".ninja_log", "/build"};
  require(parse_ninja_log(input, log, Builds::last).size() <= parse_ninja_log(input, log).size(),
          "the last build is part of all builds");
}
