#include "runners/supervisor/nesting.hpp"

#include <fmt/format.h>

#include <fstream>
#include <random>

#include "common/text.hpp"

namespace weft::supervisor {
namespace {

constexpr size_t kMostReportBytes = 8 << 20;

// The job wrote the file, so its texts are made displayable again.
Outcome outcome_from(const Json& report) {
  const auto text = [&](const char* key) {
    return display_text(member_or<std::string>(report, key, "").substr(0, 2000));
  };
  const auto texts = [&](const char* key) {
    auto list = member_or<std::vector<std::string>>(report, key, {});
    for (auto& entry : list) entry = display_text(entry.substr(0, 2000));
    return list;
  };
  Outcome outcome;
  outcome.exit_code = member_or(report, "exit_code", 0);
  outcome.rescued = member_or(report, "rescued", false);
  outcome.warnings = texts("warnings");
  outcome.unfinished_tests = texts("unfinished_tests");
  outcome.processes = member_or(report, "processes", Json::array());
  if (!outcome.processes.is_array()) outcome.processes = Json::array();
  if (!text("cause").empty()) {
    outcome.diagnosis = {parse_cause(text("cause")), member_or(report, "retry", false), text("evidence"),
                         text("advice"), text("rule")};
    if (!text("within").empty()) outcome.diagnosis->within = parse_cause(text("within"));
  }
  return outcome;
}

}  // namespace

fs::path new_nested_reports_path() {
  static std::random_device random;
  std::error_code none;
  return fs::temp_directory_path(none) / fmt::format("weft-{:08x}{:08x}.reports", random(), random());
}

std::vector<Outcome> take_nested_reports(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(path, error))) return {};
  const uintmax_t size = fs::file_size(path, error);
  std::vector<Outcome> outcomes;
  std::ifstream file(path, std::ios::binary);
  for (std::string line; size <= kMostReportBytes && std::getline(file, line);) {
    try {
      outcomes.push_back(outcome_from(parse_json(line, "a nested report")));
    } catch (const std::exception&) {
      continue;  // a line cut short by a kill or a full disk
    }
  }
  file.close();
  fs::remove(path, error);
  return outcomes;
}

bool report_to_outer_supervisor(const Outcome& outcome) {
  const std::string path = environment(kNestedReportsVariable).value_or("");
  if (path.empty()) return false;
  if (outcome.diagnosis || outcome.rescued || !outcome.warnings.empty()) {
    std::ofstream(path, std::ios::binary | std::ios::app) << dump_json(to_json(outcome)) + '\n';
  }
  return true;
}

}  // namespace weft::supervisor
