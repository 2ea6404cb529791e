#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runners/supervisor/diagnosis/rules.hpp"
#include "runners/supervisor/outcome.hpp"

namespace weft::supervisor {

/// Below this priority a rule's last line says more than its first, and counts only near the log's end.
constexpr int kVaguePriority = 20;
/// Below this a line only says where to look.
constexpr int kKnownPriority = 30;

/// What a log's timestamps say about the moment when its job was cut off.
struct Timing {
  Duration elapsed{0};
  Duration silence{0};
  /// The last line before the silence.
  std::string last_words;
};

/// A line that a rule matched.
struct Finding {
  const Rule* rule = nullptr;
  int64_t offset = 0;
  std::string line;
  /// The rule's, unless a nested `weft exec` or a running test says more.
  Cause cause = Cause::unknown;
  bool retry = false;
  std::optional<Cause> within;
  std::optional<Timing> timing;
};

/// A diagnosis whose evidence is still the line that `rule` matched.
struct Verdict {
  Diagnosis diagnosis;
  const Rule* rule = nullptr;
};

/// The lines that still count, and the choice among them. It keeps each rule's first and last.
class Findings {
 public:
  void add(Finding finding);
  void drop(const std::function<bool(const Finding&)>& unwanted);
  bool any(const std::function<bool(const Finding&)>& wanted) const;

  /// Changes whenever the set of rules that have a line does.
  uint64_t version() const { return version_; }

  /// A step has failed at `offset`. If its cause is known, nothing that later steps print can replace it.
  void end_step(int64_t offset);

  /// The root cause of a failure whose log has `size` bytes and its last line at `last_line`.
  std::optional<Verdict> verdict(int64_t size, int64_t last_line) const;

 private:
  struct Occurrences {
    Finding first;
    Finding last;
  };

  const Finding* strongest(const std::function<bool(const Finding&)>& eligible) const;
  bool step_is_explained() const { return failed_step_ && failed_step_->diagnosis.cause != Cause::unknown; }
  Verdict explain_ending(const Finding& ending) const;

  std::vector<Occurrences> by_rule_;
  std::optional<Verdict> failed_step_;
  uint64_t version_ = 0;
};

}  // namespace weft::supervisor
