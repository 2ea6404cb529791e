#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runners/supervisor/diagnosis/tail.hpp"

namespace weft::supervisor {

/// Which lines a passing log has, as hashes of their shapes: those that a rule took for a failure, and those at the end
/// of each step. It holds no text. A line that there was no room for counts as one that the log lacks.
class Fingerprint {
 public:
  static constexpr size_t kMostLines = 1500;

  Fingerprint() = default;
  /// Takes what `text` gave. Anything else, such as a later version's, gives an empty one.
  explicit Fingerprint(std::string_view text);

  /// These are kept apart from other lines, because "status 200" has the shape of "status 503".
  void add_failure(std::string_view line);
  bool has_failure(std::string_view line) const;

  /// The last lines of a step.
  void add_lines(const std::vector<PlainLine>& lines);
  bool has_line(std::string_view line) const;

  bool empty() const { return ranks_.empty(); }
  /// Its version, and four characters for each line. Empty where it has none.
  std::string text() const;

 private:
  void keep_most_useful();

  /// By hash. Rank 0 is the last to be left out.
  std::unordered_map<uint32_t, size_t> ranks_;
  size_t failures_ = 0;
};

}  // namespace weft::supervisor
