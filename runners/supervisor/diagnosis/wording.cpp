#include "runners/supervisor/diagnosis/wording.hpp"

#include <re2/re2.h>

namespace weft::supervisor {
namespace {

bool holds(const RE2& expression, std::string_view line) {
  return RE2::PartialMatch({line.data(), line.size()}, expression);
}

}  // namespace

bool states_an_error(std::string_view line) {
  static const RE2 error(R"((?i:(?:^|[\s:\[(])(?:error|fatal|panic|critical)(?: \w*\d+)? ?[:\]!]))"
                         R"(|^(?:ERROR|FATAL|CRITICAL|FAIL|E:|npm ERR!|npm error|\xC3\x97) )"
                         R"(|^(?:E +)?[\w.]*(?:Error|Exception)(?::|$)|panicked at |\*\*\* .*Stop\.|^what\(\): )",
                         RE2::Latin1);
  return holds(error, line);
}

bool is_alarming(std::string_view line) {
  static const RE2 words(
      R"((?i)(?:^|[^\w/\\.-])(?:errors?|fatal|fail(?:s|ed|ure|ing)?|cannot|can.t|could ?n.?t|could not|unable|invalid)"
      R"(|denied|refus(?:ed|ing)|missing|unknown|unrecogni[sz]ed|unsupported|unexpected|undefined|unbound|illegal)"
      R"(|abort(?:ed|ing)?|exception|mismatch|differs?|no such|not (?:a|an|found|set|exist|allowed|permitted|supported))"
      R"(|must be|too (?:many|long|large|old)|timed out|corrupt(?:ed)?|exceed(?:s|ed))(?:$|[^\w/\\-]))",
      RE2::Latin1);
  return holds(words, line) || states_an_error(line);
}

bool is_warning(std::string_view line) {
  static const RE2 warning(R"(^\W*(?i:warn(?:ing)?|note|hint|help)\b|\wWarning: |^npm (?i:warn) )", RE2::Latin1);
  return holds(warning, line);
}

bool is_traced_check(std::string_view line) {
  static const RE2 check(R"(^\++ (?:test|'?\[\[?'?|e?grep|cmp|which|command -v|pkg-config) )", RE2::Latin1);
  return holds(check, line);
}

bool is_make_error(std::string_view line) {
  static const RE2 error(R"(make(?:\[\d+\])?: \*\*\* \[.*\] Error \d+$)", RE2::Latin1);
  return holds(error, line);
}

}  // namespace weft::supervisor
