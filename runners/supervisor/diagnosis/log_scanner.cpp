#include "runners/supervisor/diagnosis/log_scanner.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "common/text.hpp"
#include "runners/supervisor/diagnosis/evidence.hpp"
#include "runners/supervisor/diagnosis/lines.hpp"
#include "runners/supervisor/diagnosis/wording.hpp"

namespace weft::supervisor {
namespace {

constexpr size_t kMostUnscanned = 256 << 10;
constexpr size_t kRecentBytes = 16 << 10;
constexpr size_t kMostTests = 1000;
constexpr size_t kLongestName = 500;
/// Lines this close to an ending are part of it: "Terminated", "interrupted by user".
constexpr std::chrono::seconds kShutdownTime{60};
/// Output this close to an ending was only held back in a buffer.
constexpr std::chrono::seconds kFlushTime{2};

// Takes the last line that is not blank off `text`.
std::string_view pop_line(std::string_view& text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const std::string_view line = text.substr(text.find_last_of(kLineEnds) + 1);
  text.remove_suffix(line.size());
  return line;
}

bool tells_of_a_stop(std::string_view line) {
  const std::string text = lower(line);
  const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
  return std::ranges::any_of(std::array{"terminat", "interrupt", "signal", "sigterm", "kill", "cancel", "stop"}, has) ||
         is_alarming(line);
}

std::optional<Time> first_time_in(std::string_view block) {
  for (const auto& line : split(block.substr(0, 4096), '\n')) {
    if (const auto time = time_of_line(line)) return time;
  }
  return std::nullopt;
}

}  // namespace

void LogScanner::feed(std::string_view block, int64_t offset) {
  const bool whole_lines = kLineEnds.find(block.back()) != std::string_view::npos;
  if (!scanning_ && whole_lines && unscanned_bytes_ + block.size() <= kMostUnscanned) {
    if (unscanned_.empty() || unscanned_.back().first + std::ssize(unscanned_.back().second) != offset) {
      unscanned_.emplace_back(offset, "");
      unscanned_bytes_ += sizeof unscanned_[0];
    }
    unscanned_.back().second.append(block);
    unscanned_bytes_ += block.size();
    return;
  }
  catch_up();
  if (whole_lines) {
    scan(block, offset);
    return;
  }
  scan(std::string(block) + '\n', offset);
  cleaned_.clear();
  append_without_escapes(cleaned_, line_around(block, block.size() - 1));
  scan_line(cleaned_, offset, {}, true);
}

void LogScanner::forget(bool read_first) {
  if (read_first || own_) catch_up();
  if (own_) own_->add_lines(tail_.lines());
  unscanned_.clear();
  unscanned_bytes_ = 0;
  findings_ = {};
  useful_recoveries_.clear();
  running_tests_.clear();
  failed_tests_.clear();
  familiar_.reset();
  failed_step_.reset();
  tail_.clear();
}

void LogScanner::catch_up() {
  scanning_ = true;
  for (const auto& [offset, lines] : std::exchange(unscanned_, {})) scan(lines, offset);
}

void LogScanner::scan(std::string_view block, int64_t offset) {
  if (!rules_) rules_ = Rules::built_in();
  if (tail_.end() == 0) started_ = first_time_in(block);
  // An escape can split a message, so a line that has one is cleaned before it is searched.
  for (size_t from = 0; from < block.size();) {
    const size_t escape = block.find('\x1b', from);
    if (escape == std::string_view::npos) {
      scan_plain(block, from, block.size(), offset);
      break;
    }
    const std::string_view line = line_around(block.substr(from), escape - from);
    const auto start = static_cast<size_t>(line.data() - block.data());
    scan_plain(block, from, start, offset);
    if (!is_echoed_script(line)) {
      cleaned_.clear();
      append_without_escapes(cleaned_, line);
      scan_line(cleaned_, offset + static_cast<int64_t>(start), block.substr(0, start));
    }
    from = start + line.size();
  }
  tail_.append(block, offset);
}

void LogScanner::scan_plain(std::string_view block, size_t from, size_t to, int64_t offset) {
  while (from < to) {
    const PatternIndex& index = rules_->index(!useful_recoveries_.empty(), !running_tests_.empty());
    const std::string_view rest = block.substr(from, to - from);
    const size_t at = index.unfiltered.empty() ? index.literals->find_first(rest) : rest.find_first_not_of(kLineEnds);
    if (at == std::string_view::npos) return;
    const std::string_view line = line_around(rest, at);
    const auto start = static_cast<size_t>(line.data() - block.data());
    scan_line(line, offset + static_cast<int64_t>(start), block.substr(0, start));
    // The next part of a very long line overlaps this one.
    from = std::max(from + at + 1, start + line.size() - (line.size() >= 4096 ? 256 : 0));
  }
}

void LogScanner::find_candidates(std::string_view line, bool last) {
  const auto& patterns = rules_->patterns();
  candidates_.clear();
  if (last) {
    for (size_t i = 0; i < patterns.size(); ++i) {
      if (patterns[i]->rule().last_line) candidates_.push_back(i);
    }
    return;
  }
  const PatternIndex& index = rules_->index(!useful_recoveries_.empty(), true);
  candidates_ = index.unfiltered;
  hits_.clear();
  index.literals->find_all(line, hits_);
  for (const auto& hit : hits_) candidates_.push_back(index.owners[hit.index]);
  std::erase_if(candidates_, [&](size_t candidate) {
    const Rule& rule = patterns[candidate]->rule();
    return rule.kind == Rule::Kind::recovery && std::ranges::count(useful_recoveries_, &rule) == 0;
  });
  std::ranges::sort(candidates_);
  candidates_.erase(std::unique(candidates_.begin(), candidates_.end()), candidates_.end());
}

// The first pattern that counts decides what the line is.
void LogScanner::scan_line(std::string_view whole, int64_t offset, std::string_view before, bool last) {
  find_candidates(whole, last);
  Line line{whole, offset, before, whole};
  bool stripped = false;
  for (const size_t candidate : candidates_) {
    const Pattern& pattern = *rules_->patterns()[candidate];
    if (!pattern.is_plain() && !std::exchange(stripped, true)) line.text = without_prefixes(whole);
    if (pattern.matches(line.text) && apply(pattern, line)) return;
  }
}

bool LogScanner::apply(const Pattern& pattern, const Line& line) {
  using Kind = Rule::Kind;
  const Rule& rule = pattern.rule();
  const bool is_finding = rule.kind <= Kind::hint || rule.kind == Kind::test_fail;
  if (is_finding && rules_->is_noise(line.text, rule.built_in)) return false;
  if (findings_.any([&](const Finding& finding) { return finding.rule->is_among(rule.unless_after); })) return false;
  const uint64_t version = findings_.version();
  // A step in which the provider marked no error has passed.
  bool ends_failed_step = rule.ends_step;
  if (rule.kind == Kind::step) {
    const std::string before = text_before(line);
    const size_t in_step = std::min<size_t>(before.size(), line.offset - std::exchange(step_offset_, line.offset));
    ends_failed_step = before.find(kErrorMark, before.size() - in_step) != std::string::npos;
  }
  if (!rule.recovers.empty() && !(rule.kind == Kind::step && ends_failed_step))
    findings_.drop([&](const Finding& finding) { return finding.rule->is_among(rule.recovers); });
  if (rule.kind == Kind::test_start || rule.kind == Kind::test_pass || rule.kind == Kind::test_fail)
    note_test(pattern, line);
  if (rule.kind == Kind::nested) note_nested(pattern, line);
  if (rule.kind == Kind::nested_rescue) nested_rescue_ = evidence_text(line.text);
  if (is_finding) note_finding(rule, line);
  if (ends_failed_step) end_step(line);
  if (findings_.version() == version) return true;
  useful_recoveries_ = rules_->recoveries();
  std::erase_if(useful_recoveries_, [&](const Rule* recovery) {
    const auto has_line_of = [&](const std::vector<std::string>& names) {
      return findings_.any([&](const Finding& finding) { return finding.rule->is_among(names); });
    };
    return !has_line_of(recovery->recovers) || has_line_of(recovery->unless_after);
  });
  return true;
}

void LogScanner::note_finding(const Rule& rule, const Line& line) {
  Finding finding{&rule, line.offset, std::string(line.text), rule.cause, rule.retry, rule.within};
  if (rule.kind == Rule::Kind::ending) finding.timing = timing_at(line);
  // A crash or an exit in the middle of a test is that test's failure.
  if (rule.built_in && rule.kind == Rule::Kind::failure && rule.priority < kKnownPriority && !running_tests_.empty() &&
      broader_cause(rule.cause) == Cause::unknown) {
    finding.cause = Cause::test_failure;
  }
  // A provider's word on how a job or a step ended always counts.
  const bool can_be_harmless = rule.kind != Rule::Kind::ending && !rule.ends_step;
  if (can_be_harmless && own_) own_->add_failure(line.text);
  if (can_be_harmless && passed_.has_failure(line.text)) {
    familiar_ = std::move(finding);
  } else {
    findings_.add(std::move(finding));
  }
}

void LogScanner::note_test(const Pattern& pattern, const Line& line) {
  const auto groups = pattern.groups(line.text);
  std::string name = groups.empty() ? "" : std::string(groups[0].substr(0, kLongestName));
  const Rule::Kind kind = pattern.rule().kind;
  if (kind == Rule::Kind::test_start) {
    if (!name.empty() && running_tests_.size() < kMostTests) running_tests_[name] = line.offset;
    return;
  }
  // A result with no name is that of the test that started last.
  const auto test = name.empty()
                        ? std::ranges::max_element(running_tests_, {}, [](const auto& entry) { return entry.second; })
                        : running_tests_.find(name);
  int64_t start = line.offset;
  if (test != running_tests_.end()) {
    std::tie(name, start) = *test;
    running_tests_.erase(test);
  }
  if (kind == Rule::Kind::test_fail) {
    // Compiler messages that a test prints are its failure, not the build's.
    findings_.drop([&](const Finding& seen) {
      return seen.offset > start && (seen.cause == Cause::compile_error || seen.cause == Cause::link_error);
    });
    if (failed_tests_.size() < kMostTests) failed_tests_.insert(name);
    last_test_failure_ = line.offset;
    return;
  }
  // What a passing test printed is no cause, unless a failing one ran beside it.
  if (last_test_failure_ < start) findings_.drop([&](const Finding& seen) { return seen.offset > start; });
  const bool passed_on_a_retry = start < line.offset && failed_tests_.erase(name) > 0;
  if (passed_on_a_retry && failed_tests_.empty())
    findings_.drop([](const Finding& seen) { return seen.cause == Cause::test_failure; });
}

// The inner supervisor saw the facts as well as the text, so its verdict replaces what led up to it.
void LogScanner::note_nested(const Pattern& pattern, const Line& line) {
  const auto groups = pattern.groups(line.text);
  for (int number = 0; groups.size() == 3 && number <= static_cast<int>(Cause::unknown); ++number) {
    const auto cause = static_cast<Cause>(number);
    if (to_string(cause) != groups[0]) continue;
    // Its line does not say what the cause lies within, but what led up to it does.
    const auto seen = findings_.verdict(line.offset, line.offset);
    const auto within = seen && seen->diagnosis.cause == cause ? seen->diagnosis.within : std::nullopt;
    findings_.drop([](const Finding& /*any*/) { return true; });
    findings_.add({&pattern.rule(), line.offset, std::string(groups[2]), cause, !groups[1].empty(), within});
  }
}

void LogScanner::end_step(const Line& line) {
  findings_.end_step(line.offset);
  if (failed_step_) return;
  failed_step_ = tail_;
  failed_step_->append(line.before, line.offset - std::ssize(line.before));
}

std::string LogScanner::text_before(const Line& line) const {
  const size_t in_block = std::min(line.before.size(), kRecentBytes);
  return tail_.last(kRecentBytes - in_block).append(line.before.substr(line.before.size() - in_block));
}

std::optional<Timing> LogScanner::timing_at(const Line& line) const {
  const auto now = time_of_line(line.whole);
  if (!now || !started_) return std::nullopt;
  const std::string earlier = text_before(line);
  Timing timing{*now - *started_};
  Time later = *now;
  bool is_stopping = false;
  for (std::string_view rest = earlier; !rest.empty() && *now - later <= kShutdownTime;) {
    const std::string_view previous = pop_line(rest);
    const auto time = time_of_line(previous);
    if (!time) continue;
    // A job that went on with its work after a silence was slow, not stalled.
    const bool ended_by_the_stop = is_stopping || *now - later <= kFlushTime;
    std::string text = plain_text(previous);
    is_stopping = is_stopping || tells_of_a_stop(text);
    if (ended_by_the_stop && later - *time > timing.silence) timing = {timing.elapsed, later - *time, std::move(text)};
    later = *time;
  }
  return timing;
}

Diagnosis LogScanner::diagnose() {
  if (!rules_) rules_ = Rules::built_in();
  std::vector<PlainLine> lines = tail_.lines();
  const int64_t last_line = lines.empty() ? 0 : lines.back().offset;
  auto verdict = findings_.verdict(tail_.end(), last_line);
  const bool is_explained = verdict && verdict->diagnosis.cause != Cause::unknown;
  if (failed_step_ && !(is_explained && verdict->diagnosis.evidence_offset > failed_step_->end()))
    lines = failed_step_->lines();
  // An error that the passing job got past is the cause after all, where this one got no further.
  const PlainLine* last = last_words(lines);
  if (familiar_ && last != nullptr && last->text == trim(familiar_->line)) {
    findings_.add(*familiar_);
    verdict = findings_.verdict(tail_.end(), last_line);
  }
  return with_best_evidence(verdict, lines, passed_, *rules_);
}

Fingerprint LogScanner::fingerprint() {
  catch_up();
  Fingerprint made = own_.value_or(Fingerprint());
  made.add_lines(tail_.lines());
  return made;
}

LogReading LogScanner::finish() {
  catch_up();
  LogReading reading{diagnose(), {}, nested_rescue_};
  Diagnosis& diagnosis = reading.diagnosis;
  if (!running_tests_.empty() && !diagnosis.within && broader_cause(diagnosis.cause) != diagnosis.cause)
    diagnosis.within = Cause::test_failure;
  std::multimap<int64_t, std::string> by_start;
  for (const auto& [name, start] : running_tests_) by_start.emplace(start, evidence_text(name));
  for (const auto& [start, name] : by_start) reading.unfinished_tests.push_back(name);
  for (const std::string& name : failed_tests_) reading.failed_tests.insert(evidence_text(name));
  return reading;
}

}  // namespace weft::supervisor
