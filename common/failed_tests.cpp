#include "common/failed_tests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/crypto.hpp"

namespace weft {
namespace {

constexpr size_t kMostFailedTests = 100;
constexpr std::string_view kMoreTests = "... and ";

}  // namespace

void add_failed_tests(Json& details, const std::set<std::string>& names) {
  size_t count = 0;
  Sha256 rest;
  for (const std::string& name : names) {
    if (name.empty()) continue;
    Json& listed = details["failed_tests"];
    if (++count > kMostFailedTests) {
      rest.add(name + "\n");
    } else if (std::find(listed.begin(), listed.end(), name) == listed.end()) {
      listed.push_back(name);
    }
  }
  if (count > kMostFailedTests)
    details["failed_tests"].push_back(
        fmt::format("{}{} more ({:.12})", kMoreTests, count - kMostFailedTests, rest.hex()));
}

bool stands_for_more_tests(std::string_view entry) { return entry.starts_with(kMoreTests); }

}  // namespace weft
