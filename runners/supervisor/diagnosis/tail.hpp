#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::supervisor {

/// What a program wrote on one line, without escapes and prefixes. It is never blank.
struct PlainLine {
  std::string text;
  int64_t offset = 0;
  bool after_blank = false;
  /// The CI system marked it as an error.
  bool flagged = false;
  /// A vertical bar was among its prefixes.
  bool barred = false;
};

/// The end of a log. While the log is written it is only copied, so that reading it closely costs a job nothing.
class Tail {
 public:
  static constexpr size_t kBytes = 512 << 10;

  /// Takes whole lines, and their offset in the log.
  void append(std::string_view block, int64_t offset);
  /// Forgets the text, but not where it ends.
  void clear();

  int64_t end() const { return end_; }
  /// At most `bytes`, which is at most kBytes.
  std::string last(size_t bytes) const;
  std::vector<PlainLine> lines() const;

 private:
  /// They change places when `newer_` is full, so no byte is ever moved.
  std::string older_;
  std::string newer_;
  int64_t end_ = 0;
};

}  // namespace weft::supervisor
