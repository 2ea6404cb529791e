#include "runners/supervisor/diagnosis/tail.hpp"

#include <algorithm>

#include "runners/supervisor/diagnosis/lines.hpp"

namespace weft::supervisor {
namespace {

constexpr size_t kMostTailLines = 20'000;
constexpr size_t kLongestTailLine = 1000;

std::string_view last_bytes(std::string_view text, size_t bytes) {
  return text.substr(text.size() - std::min(text.size(), bytes));
}

}  // namespace

void Tail::append(std::string_view block, int64_t offset) {
  if (block.empty()) return;
  newer_.append(last_bytes(block, kBytes));
  end_ = offset + static_cast<int64_t>(block.size());
  if (newer_.size() < kBytes) return;
  older_.swap(newer_);
  newer_.clear();
}

void Tail::clear() {
  older_.clear();
  newer_.clear();
}

std::string Tail::last(size_t bytes) const {
  const std::string_view newer = last_bytes(newer_, bytes);
  return std::string(last_bytes(older_, bytes - newer.size())).append(newer);
}

std::vector<PlainLine> Tail::lines() const {
  const std::string text = last(kBytes);
  const int64_t first_offset = end_ - static_cast<int64_t>(text.size());
  std::vector<PlainLine> lines;
  for (std::string_view rest = text; !rest.empty() && lines.size() < kMostTailLines;) {
    rest.remove_suffix(rest.ends_with("\r\n") ? 2 : 1);
    const std::string_view line = rest.substr(last_line_end(rest) + 1);
    rest.remove_suffix(line.size());
    // A full tail starts in the middle of a line.
    if (rest.empty() && text.size() == kBytes && !lines.empty()) break;
    std::string plain = is_echoed_script(line) ? "" : plain_text(line.substr(0, kLongestTailLine));
    if (!plain.empty()) {
      const int64_t offset = std::max<int64_t>(0, first_offset + std::ssize(rest));
      lines.push_back({std::move(plain), offset, false, line.find(kErrorMark) != std::string_view::npos,
                       line.find("\xE2\x94\x82") != std::string_view::npos});
    } else if (!lines.empty()) {
      lines.back().after_blank = true;
    }
  }
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace weft::supervisor
