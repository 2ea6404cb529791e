#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runners/supervisor/diagnosis/findings.hpp"
#include "runners/supervisor/diagnosis/fingerprint.hpp"
#include "runners/supervisor/diagnosis/rules.hpp"
#include "runners/supervisor/diagnosis/tail.hpp"
#include "runners/supervisor/outcome.hpp"

namespace weft::supervisor {

/// What a log says, if its job failed.
struct LogReading {
  /// Where no rule matched, the cause is unknown and the evidence is the likeliest line.
  Diagnosis diagnosis;
  std::vector<std::string> unfinished_tests;
  /// The line in which a nested `weft exec` says that it rescued its job.
  std::optional<std::string> nested_rescue;
  std::set<std::string> failed_tests;
};

/// Applies the rules to a log as it is written, in linear time and bounded memory.
///
/// A short log is only kept, so that a job that passes and needs no fingerprint never loads the rules.
class LogScanner {
 public:
  /// Null for the built-in rules. Lines that `passed` has are not the cause.
  explicit LogScanner(std::shared_ptr<const Rules> rules = nullptr, Fingerprint passed = {})
      : rules_(std::move(rules)), passed_(std::move(passed)) {}

  /// Call it before `feed`, if `fingerprint` will be called.
  void start_fingerprint() { own_.emplace(); }

  /// Takes what LineJoiner gives.
  void feed(std::string_view block, int64_t offset);
  /// A step has passed, so nothing in the log so far is a cause. With `read_first`, a nested rescue is still noticed.
  void forget(bool read_first);
  LogReading finish();
  /// For a log whose job has passed.
  Fingerprint fingerprint();

 private:
  struct Line {
    /// Without prefixes and escapes.
    std::string_view text;
    int64_t offset = 0;
    /// The log before it, as far as it is in the same block, and its own prefixes.
    std::string_view before;
    std::string_view whole;
  };

  void catch_up();
  void scan(std::string_view block, int64_t offset);
  void scan_plain(std::string_view block, size_t from, size_t to, int64_t offset);
  void scan_line(std::string_view whole, int64_t offset, std::string_view before, bool last = false);
  void find_candidates(std::string_view line, bool last);
  bool apply(const Pattern& pattern, const Line& line);
  void note_finding(const Rule& rule, const Line& line);
  void note_test(const Pattern& pattern, const Line& line);
  void note_nested(const Pattern& pattern, const Line& line);
  void end_step(const Line& line);
  /// The last few KiB of the log before it.
  std::string text_before(const Line& line) const;
  std::optional<Timing> timing_at(const Line& line) const;
  Diagnosis diagnose();

  std::shared_ptr<const Rules> rules_;
  Fingerprint passed_;
  std::optional<Fingerprint> own_;
  bool scanning_ = false;
  /// Runs of adjoining lines, each with its offset.
  std::vector<std::pair<int64_t, std::string>> unscanned_;
  size_t unscanned_bytes_ = 0;

  Findings findings_;
  /// The last line that would be among them, but for `passed_`.
  std::optional<Finding> familiar_;
  /// Those that would undo one of `findings_`.
  std::vector<const Rule*> useful_recoveries_;
  /// Each with the offset of its start.
  std::map<std::string, int64_t> running_tests_;
  std::set<std::string> failed_tests_;
  int64_t last_test_failure_ = -1;
  std::optional<std::string> nested_rescue_;

  std::optional<Time> started_;
  Tail tail_;
  /// The tail when a provider first said that a step had failed. What follows is the clean-up.
  std::optional<Tail> failed_step_;
  int64_t step_offset_ = 0;
  std::string cleaned_;
  std::vector<Literals::Hit> hits_;
  std::vector<size_t> candidates_;
};

/// Each reads a saved log, or standard input for "-", in any of the encodings in which people save one. They throw
/// InputError.
LogReading read_saved_log(const std::string& path, std::shared_ptr<const Rules> rules, Fingerprint passed = {});
Fingerprint fingerprint_of_saved_log(const std::string& path, std::shared_ptr<const Rules> rules);

}  // namespace weft::supervisor
