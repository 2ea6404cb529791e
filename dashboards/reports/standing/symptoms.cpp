#include "dashboards/reports/standing/symptoms.hpp"

#include <re2/re2.h>

#include "common/log_lines.hpp"

namespace weft::reports {
namespace {

// `line_shape` is too coarse here: one message in two files, or `1 == 2` and `1 == 3`, are different failures.
std::string steady_part(std::string evidence) {
  // Of an absolute path, only the file and its folder are the project's own.
  static const RE2 root(R"((^|[\s'"`(=])(?:[A-Za-z]:)?[/\\](?:[^\s'"`:/\\]+[/\\])*([^\s'"`:/\\]+[/\\]))", RE2::Latin1);
  static const RE2 varying(
      // Times and dates; amounts with a unit.
      R"(\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|\b\d+:\d\d:\d\d(?:\.\d+)?|\b(?:\d+(?:\.\d+)? ?)"
      R"((?:[nmu]?s|secs?|seconds?|m|min|minutes?|h|%|[kKMGT]?i?B|bytes))+\b|)"
      // Places in a file, and ports.
      R"(:\d+|\(\d+(?:,\d+)?\)|\bline \d+|)"
      // Addresses, hashes, process ids, and the names of temporary files and of weft's folders.
      R"(\b0x[[:xdigit:]]+|\b[0-9a-f]{7,}\b|\b\d{4,}\b|\b(?:cc\w{6}\.|\.?tmp\.?\w{6,}|(?:script|job|weft)-\d+))",
      RE2::Latin1);
  RE2::GlobalReplace(&evidence, root, R"(\1\2)");
  RE2::GlobalReplace(&evidence, varying, "#");
  return evidence;
}

}  // namespace

std::set<std::string> symptoms_of(const Trial& trial) {
  std::set<std::string> symptoms;
  if (trial.passed) return symptoms;
  for (const std::string& test : trial.failed_tests) symptoms.insert("test " + test);
  const bool tests_say_all = trial.cause == Cause::test_failure || trial.cause == Cause::unknown;
  if (!symptoms.empty() && tests_say_all) return symptoms;
  if (is_generic_line(trial.evidence)) return {};
  symptoms.insert(to_string(trial.cause) + " " + steady_part(trial.evidence));
  return symptoms;
}

}  // namespace weft::reports
