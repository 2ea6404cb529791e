#include "daemon/logs/log_search.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "daemon/logs/frame.hpp"

namespace weft::daemon {
namespace {

// No branch and no locale, so that the compiler vectorises it.
std::string fold_case(std::string text) {
  for (char& c : text) c = static_cast<char>(c + (static_cast<unsigned char>(c - 'A') < 26 ? 32 : 0));
  return text;
}

// How long the colour, cursor or link code is that begins `bytes`, as the viewer knows them. 0 where there is none, and
// npos where more bytes may complete one.
size_t code_length(std::string_view bytes) {
  constexpr size_t kLongestCode = 2048;
  bytes = bytes.substr(0, kLongestCode);
  const size_t undecided = bytes.size() < kLongestCode ? std::string_view::npos : 0;
  if (bytes.size() < 3) return bytes.find('\n') == std::string_view::npos ? undecided : 0;
  if (bytes[1] == '(') return bytes[2] == 'b' ? 3 : 0;
  if (bytes[1] == '[') {
    const size_t last = bytes.find_first_not_of("0123456789;:?", 2);
    if (last == std::string_view::npos) return undecided;
    return std::string_view("mkgahl").find(bytes[last]) == std::string_view::npos ? 0 : last + 1;
  }
  if (!bytes.starts_with("\x1b]8")) return 0;
  const size_t end = bytes.find_first_of("\a\x1b\n", 3);
  if (end == std::string_view::npos || (bytes[end] == '\x1b' && end + 1 == bytes.size())) return undecided;
  if (bytes[end] == '\a') return end + 1;
  return bytes.substr(end, 2) == "\x1b\\" ? end + 2 : 0;
}

/// A stretch of a log as its reader sees it, in lower case.
class VisibleText {
 public:
  VisibleText(int64_t offset, int64_t line) : line_(line), end_(offset) {}

  std::string_view text() const { return std::string_view(text_).substr(passed_); }
  /// Where `text` begins in the log.
  LogMatch place() const {
    if (text().empty()) return {end_ - std::ssize(undecided_), line_};
    const Run& run = *std::prev(std::ranges::upper_bound(runs_, passed_, {}, &Run::start));
    return {run.offset + static_cast<int64_t>(passed_ - run.start), line_};
  }
  int64_t end() const { return end_; }

  void pass(size_t count) {
    line_ += count_lines(text().substr(0, count));
    passed_ += count;
  }

  void add(std::string piece) {
    forget_passed();
    end_ += std::ssize(piece);
    const std::string bytes = std::exchange(undecided_, "") + fold_case(std::move(piece));
    for (std::string_view rest = bytes; !rest.empty();) {
      const size_t code = rest[0] == '\x1b' ? code_length(rest) : 0;
      if (code == std::string_view::npos) {
        undecided_ = rest;
        return;
      }
      const std::string_view taken = rest.substr(0, code > 0 ? code : rest.find('\x1b', 1));
      if (code == 0) {
        runs_.push_back({text_.size(), end_ - std::ssize(rest)});
        text_ += taken;
      }
      rest.remove_prefix(taken.size());
    }
  }

 private:
  /// Text with no code in it.
  struct Run {
    size_t start = 0;
    int64_t offset = 0;
  };

  void forget_passed() {
    const int64_t offset = place().offset;
    std::erase_if(runs_, [&](const Run& run) { return run.start <= passed_; });
    for (Run& run : runs_) run.start -= passed_;
    text_.erase(0, std::exchange(passed_, 0));
    if (!text_.empty()) runs_.insert(runs_.begin(), {0, offset});
  }

  std::string text_;
  std::vector<Run> runs_;
  size_t passed_ = 0;
  std::string undecided_;  // may be the start of a code
  int64_t line_;
  int64_t end_;
};

}  // namespace

LogMatches search_log(LogStore& logs, AttemptKey key, std::string_view text, int64_t offset, size_t most,
                      int64_t budget) {
  const std::string wanted = fold_case(std::string(text));
  LogMatches found;
  std::optional<VisibleText> window;  // what may still hold the start of a match
  for (;;) {
    LogPiece piece = logs.read(key, window ? window->end() : offset);
    if (piece.bytes.empty()) return found;
    if (!window || piece.offset != window->end()) window.emplace(piece.offset, piece.line);
    budget -= std::ssize(piece.bytes);
    window->add(std::move(piece.bytes));

    while (const void* match = ::memmem(window->text().data(), window->text().size(), wanted.data(), wanted.size())) {
      window->pass(static_cast<const char*>(match) - window->text().data());
      if (found.matches.size() == most) {
        found.next = window->place().offset;
        return found;
      }
      found.matches.push_back(window->place());
      window->pass(wanted.size());
    }
    window->pass(window->text().size() - std::min(window->text().size(), wanted.size() - 1));
    if (budget <= 0 && window->place().offset > offset) {
      found.next = window->place().offset;
      return found;
    }
  }
}

}  // namespace weft::daemon
