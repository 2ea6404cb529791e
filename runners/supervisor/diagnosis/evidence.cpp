#include "runners/supervisor/diagnosis/evidence.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "common/log_lines.hpp"
#include "runners/supervisor/diagnosis/lines.hpp"
#include "runners/supervisor/diagnosis/wording.hpp"

namespace weft::supervisor {
namespace {

using PlainLines = std::vector<PlainLine>;

// Each counts telling lines, so that progress, summaries and a passing log's lines put nothing out of reach.
constexpr size_t kFarReach = 60;
constexpr size_t kNearReach = 12;
constexpr size_t kLastFew = 4;
constexpr size_t kLongestMessage = 20;
/// Errors with fewer lines between them are one chain, whose first is the reason for the rest.
constexpr size_t kChainGap = 3;
/// A job that told this much after a missing program or a crash had got past it.
constexpr size_t kVagueReach = 40;

/// Positions in the lines, from `begin` up to `end`.
struct Stretch {
  size_t begin = 0;
  size_t end = 0;
};

struct Reason {
  size_t at = 0;
  /// How many lines after it belong to it.
  int more = 0;
  /// It is an error, a failed check or new. Otherwise it is only what came last.
  bool is_strong = false;
};

// Ninja repeats a failed command under its FAILED line, and Python quotes the source under each frame.
bool is_quoted_command(const PlainLines& lines, size_t at) {
  if (at == 0) return false;
  const std::string& above = lines[at - 1].text;
  return above.starts_with("FAILED: ") || (above.starts_with("File \"") && !states_an_error(lines[at].text));
}

// After "Script failed", rattler-build only explains how to run the script by hand.
bool follows_failed_script(const PlainLines& lines, size_t at) {
  constexpr size_t kLongestPage = 30;
  size_t head = at;
  while (head > 0 && at - head < kLongestPage && lines[head].barred) --head;
  return head < at && lines[head].text.starts_with("Error: ") &&
         lines[head].text.find("Script failed") != std::string::npos;
}

bool says_nothing(const PlainLines& lines, size_t at) {
  // A table of packages has a row for the one that was just built, in a folder of a random name.
  const bool is_table_row = lines[at].text.find("\xE2\x94\x86") != std::string::npos;
  return is_table_row || follows_failed_script(lines, at) || lines[at].text.starts_with("File \"") ||
         is_generic_line(lines[at].text) || is_quoted_command(lines, at);
}

// On GitHub, what follows the last step's script and variables.
Stretch output_of_last_step(const PlainLines& lines) {
  Stretch step{0, lines.size()};
  bool in_run = false;
  bool in_header = false;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string& text = lines[at].text;
    if (text.starts_with("##[group]")) in_run = text.starts_with("##[group]Run ");
    // A script can give a group of its own such a title.
    if (in_run && (text.starts_with("shell: ") || text == "with:" || text == "env:")) in_header = true;
    if (text != "##[endgroup]") continue;
    if (in_header) step.begin = at + 1;
    in_run = in_header = false;
  }
  return step;
}

// A parallel build goes on after one of its commands has failed. Make's line for the command follows its output, and
// Ninja's comes before it.
Stretch output_of_failed_command(const PlainLines& lines, Stretch step) {
  std::optional<Stretch> first;
  std::optional<size_t> build_ended;
  for (size_t at = step.begin; at < step.end; ++at) {
    const std::string& text = lines[at].text;
    const bool is_failure = text.starts_with("FAILED: ") || is_make_error(text);
    const bool is_progress = text.size() > 1 && text[0] == '[' && text[1] >= '0' && text[1] <= '9';
    if (first && first->end == step.end && (is_failure || is_progress || text.starts_with("ninja: "))) first->end = at;
    // The job got past a build that failed before this one.
    if (is_failure && build_ended && at > *build_ended + kLastFew) first.reset();
    if (is_failure && !first) first = text.starts_with("FAILED: ") ? Stretch{at, step.end} : Stretch{step.begin, at};
    const bool ends_make = is_failure && text.find("make: ***") != std::string::npos;
    if (is_failure || text.find("Waiting for unfinished jobs") != std::string::npos) build_ended.reset();
    if (ends_make || text.starts_with("ninja: build stopped")) build_ended = at;
  }
  return first.value_or(step);
}

class ReasonFinder {
 public:
  ReasonFinder(const PlainLines& lines, Stretch stretch, const Fingerprint& passed, const Rules& rules)
      : lines_(lines), stretch_(stretch), has_passed_(!passed.empty()) {
    for (size_t at = stretch.end; at-- > stretch.begin && telling_.size() < kFarReach;) {
      const std::string& text = lines[at].text;
      if (!passed.has_line(text) && !says_nothing(lines, at) && !rules.is_noise(text)) telling_.push_back(at);
    }
  }

  std::optional<Reason> find() const {
    if (const auto check = last_traced_check()) return Reason{*check, 0, true};
    if (telling_.empty()) return std::nullopt;
    const auto is_error = [](const PlainLine& line) {
      return line.flagged || (states_an_error(line.text) && !is_warning(line.text));
    };
    const auto is_complaint = [](const PlainLine& line) { return is_alarming(line.text) && !is_warning(line.text); };
    if (const auto error = last_chain(kNearReach, is_error)) return at_error(*error);
    if (const auto complaint = last_chain(kLastFew, is_complaint)) return with_what_follows(*complaint);
    if (const auto error = last_chain(kFarReach, is_error)) return at_error(*error);
    if (const auto complaint = last_chain(kNearReach, is_complaint)) return Reason{*complaint, 0, true};
    // A few new lines together are one message.
    size_t length = 1;
    while (length < telling_.size() && telling_[length] + length == telling_[0]) ++length;
    if (has_passed_ && length <= kLongestMessage) return with_what_follows(telling_[length - 1]);
    return Reason{telling_[0], 0, has_passed_};
  }

  /// The start of the last chain of lines that are `wanted`, if that ends within `reach`.
  std::optional<size_t> last_chain(size_t reach, const std::function<bool(const PlainLine&)>& wanted) const {
    std::optional<size_t> start;
    for (size_t back = 0; back < std::min(telling_.size(), reach); ++back) {
      if (!wanted(lines_[telling_[back]])) continue;
      start = telling_[back];
      reach = back + 1 + kChainGap;
    }
    return start;
  }

  bool is_within(size_t reach, size_t at) const { return telling_.size() <= reach || at >= telling_[reach]; }

 private:
  std::optional<size_t> last_traced_check() const {
    for (size_t at = stretch_.end; at-- > stretch_.begin;) {
      if (is_traced_check(lines_[at].text)) return at;
      if (!says_nothing(lines_, at)) break;
    }
    return std::nullopt;
  }

  // An exception with no message needs the line that raised it.
  Reason at_error(size_t at) const {
    const bool is_bare = lines_[at].text.find(' ') == std::string::npos && at > 0 && is_quoted_command(lines_, at - 1);
    return is_bare ? Reason{at - 1, 1, true} : Reason{at, 0, true};
  }

  Reason with_what_follows(size_t at) const {
    int more = 0;
    while (more < 2 && std::ranges::count(telling_, at + more + 1) > 0) ++more;
    return {at, more, true};
  }

  const PlainLines& lines_;
  Stretch stretch_;
  bool has_passed_;
  /// The positions of the last lines that could be the reason, from the end backwards.
  std::vector<size_t> telling_;
};

// The line at `at`, and up to `more` of its paragraph. One that ends in a colon always brings the next.
void point_at(Diagnosis& diagnosis, const PlainLines& lines, size_t at, int more) {
  constexpr int kMostHeadings = 2;
  constexpr size_t kMostWrapped = 4;
  std::string text = lines[at].text;
  size_t next = at + 1;
  // Rust's tools mark an error with a cross, and wrap it behind a bar, also in the middle of a path.
  const bool wraps = !lines[at].barred && text.find("\xC3\x97 ") != std::string::npos;
  for (; wraps && next < std::min(lines.size(), at + kMostWrapped) && lines[next].barred && !lines[next].after_blank;
       ++next)
    text += (text.ends_with('/') ? "" : " ") + lines[next].text;
  const bool is_cmakes = text.starts_with("CMake Error");
  for (; next < lines.size() && more > -kMostHeadings; ++next, --more) {
    const PlainLine& line = lines[next];
    const bool promised = text.ends_with(':') && !line.text.starts_with("##[");
    const bool goes_on = more > 0 && !line.after_blank && !line.text.starts_with("Call Stack") &&
                         !line.text.starts_with("-- ") && (is_cmakes || !is_generic_line(line.text));
    if (!promised && !goes_on) break;
    text += ' ' + line.text;
  }
  diagnosis.evidence = evidence_text(text);
  diagnosis.evidence_offset = lines[at].offset;
}

// A hunk's failure seldom says which patch it is in.
void name_the_patch(Diagnosis& diagnosis, const PlainLines& lines, size_t at) {
  while (at-- > 0) {
    if (!lines[at].text.starts_with("Applying patch")) continue;
    const std::string name = evidence_text(lines[at].text.substr(lines[at].text.find_last_of("/\\ ") + 1));
    if (diagnosis.evidence.find(name) == std::string::npos) diagnosis.evidence += " (" + name + ")";
    return;
  }
}

// pytest names a failed test as it runs, and gives the reason only in its summary.
void add_reason_of_test(Diagnosis& diagnosis, const PlainLines& lines) {
  const size_t name_end = diagnosis.evidence.find(" FAILED");
  if (name_end == std::string::npos) return;
  const std::string summary = "FAILED " + diagnosis.evidence.substr(0, name_end) + " - ";
  const auto found = std::ranges::find_if(lines, [&](const PlainLine& line) { return line.text.starts_with(summary); });
  if (found != lines.end()) point_at(diagnosis, lines, found - lines.begin(), 0);
}

// By its text, since offsets are only near where two streams are interleaved.
std::optional<size_t> position_of(const Diagnosis& diagnosis, const PlainLines& lines) {
  std::optional<size_t> nearest;
  const auto distance = [&](size_t at) { return std::abs(lines[at].offset - diagnosis.evidence_offset.value_or(0)); };
  for (size_t at = 0; at < lines.size(); ++at) {
    const bool nearer = !nearest || distance(at) < distance(*nearest);
    if (nearer && evidence_text(lines[at].text) == diagnosis.evidence) nearest = at;
  }
  return nearest;
}

// `diagnosis` has no evidence, or only a summary.
Diagnosis with_reason(Diagnosis diagnosis, const PlainLines& lines, bool build_failed, const Fingerprint& passed,
                      const Rules& rules) {
  const Stretch step = output_of_last_step(lines);
  const Stretch stretch = build_failed ? output_of_failed_command(lines, step) : step;
  const auto reason = ReasonFinder(lines, stretch, passed, rules).find();
  const bool is_unknown = diagnosis.cause == Cause::unknown;
  if (reason && (reason->is_strong || is_unknown)) {
    point_at(diagnosis, lines, reason->at, reason->more);
    if (is_unknown && !passed.empty() && !passed.has_line(lines[reason->at].text))
      diagnosis.advice = "No rule names this failure, but this line is new since the job last passed. Start there.";
  } else if (is_unknown && !build_failed && !lines.empty()) {
    // It said nothing new, so what is left is how far it got.
    const PlainLine* last = last_words(lines);
    if (last != nullptr || diagnosis.evidence.empty())
      point_at(diagnosis, lines, last != nullptr ? last - lines.data() : lines.size() - 1, 0);
  }
  return diagnosis;
}

}  // namespace

const PlainLine* last_words(const PlainLines& lines) {
  const size_t begin = output_of_last_step(lines).begin;
  for (size_t at = lines.size(); at-- > 0;) {
    if (at >= begin ? !says_nothing(lines, at) : lines[at].text.starts_with("##[group]Run ")) return &lines[at];
  }
  return nullptr;
}

Diagnosis with_best_evidence(const std::optional<Verdict>& verdict, const PlainLines& lines, const Fingerprint& passed,
                             const Rules& rules) {
  const Diagnosis unexplained{Cause::unknown, false, "", general_advice(Cause::unknown)};
  if (!verdict) return with_reason(unexplained, lines, false, passed, rules);
  const Rule& rule = *verdict->rule;
  Diagnosis diagnosis = verdict->diagnosis;
  if (rule.kind == Rule::Kind::test_fail) add_reason_of_test(diagnosis, lines);
  if (rule.kind != Rule::Kind::failure) return diagnosis;

  const auto matched = position_of(diagnosis, lines);
  auto position = matched;
  if (rule.built_in && rule.priority < kVaguePriority && !rule.ends_step && diagnosis.cause != Cause::test_failure) {
    const ReasonFinder end(lines, {0, lines.size()}, passed, rules);
    if (!end.is_within(kVagueReach, position.value_or(0))) return with_reason(unexplained, lines, false, passed, rules);
    // One missing module or program takes others with it.
    const auto first =
        end.last_chain(kVagueReach, [&](const PlainLine& line) { return rules.matches(rule, line.text); });
    if (first) position = first;
  }
  const std::string line = position ? lines[*position].text : diagnosis.evidence;
  if (position) point_at(diagnosis, lines, *position, rule.more);
  // The tail's offsets are only near after a very long line.
  if (position == matched) diagnosis.evidence_offset = verdict->diagnosis.evidence_offset;
  if (position && diagnosis.cause == Cause::patch) name_the_patch(diagnosis, lines, *position);

  // For a kill, the exit code is the evidence.
  if (!rule.built_in || rule.more > 0 || diagnosis.cause == Cause::out_of_memory || !is_generic_line(line))
    return diagnosis;
  return with_reason(diagnosis, lines, line.starts_with("FAILED: ") || is_make_error(line), passed, rules);
}

}  // namespace weft::supervisor
