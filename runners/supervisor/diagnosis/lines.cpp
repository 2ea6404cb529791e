#include "runners/supervisor/diagnosis/lines.hpp"

#include <re2/re2.h>

#include "common/text.hpp"

namespace weft::supervisor {
namespace {

constexpr size_t kLongestPartial = 64 << 10;
constexpr size_t kOverlap = 512;
constexpr size_t kLineReach = 4096;
constexpr size_t kLongestEvidence = 500;

// `gh run view --log` puts the job and the step before the time, and Jenkins puts it in brackets.
const std::string kBeforeTime = R"(^(?:[^\t]*\t[^\t]*\t)?(?:\xEF\xBB\xBF)?\[?)";
const std::string kLineTime = R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d))";

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

// The length of the escape sequence that starts `text`.
size_t escape_length(std::string_view text) {
  size_t at = 2;
  if (text.starts_with("\x1b]")) {
    const size_t end = text.find_first_of("\x07\x1b", at);
    return end == std::string_view::npos ? at : end + (text[end] == '\x07' ? 1 : 2);
  }
  if (text.starts_with("\x1b(")) return 3;
  if (!text.starts_with("\x1b[")) return 1;
  while (at < text.size() && text[at] >= 0x20 && text[at] < 0x40) ++at;
  return at + 1;
}

}  // namespace

size_t last_line_end(std::string_view bytes) {
  // The forward search is many times faster, which matters where there is no line end at all.
  if (bytes.find('\n') == std::string_view::npos && bytes.find('\r') == std::string_view::npos)
    return std::string_view::npos;
  size_t at = bytes.size() - 1;
  while (!is_line_end(bytes[at])) --at;
  return at;
}

void LineJoiner::feed(std::string_view bytes, int64_t offset, const Sink& sink) {
  if (const size_t last = last_line_end(bytes); last != std::string_view::npos) {
    size_t start = 0;
    if (!partial_.empty()) {
      while (!is_line_end(bytes[start++])) {
      }
      sink(partial_.append(bytes.substr(0, start)), partial_offset_);
      partial_.clear();
    }
    if (start <= last) sink(bytes.substr(start, last + 1 - start), offset + static_cast<int64_t>(start));
    bytes.remove_prefix(last + 1);
    offset += static_cast<int64_t>(last + 1);
  }
  if (partial_.empty()) partial_offset_ = offset;
  partial_.append(bytes);
  if (partial_.size() <= kLongestPartial) return;
  const size_t passed = partial_.size() - kOverlap;
  partial_ += '\n';
  sink(partial_, partial_offset_);
  partial_.pop_back();
  partial_.erase(0, passed);
  partial_offset_ += static_cast<int64_t>(passed);
}

void LineJoiner::finish(const Sink& sink) {
  if (!partial_.empty()) sink(partial_, partial_offset_);
  partial_.clear();
}

std::string_view line_around(std::string_view block, size_t at) {
  size_t start = at;
  while (start > 0 && at - start < kLineReach && !is_line_end(block[start - 1])) --start;
  if (at - start == kLineReach) start = at - kLongestEvidence / 2;
  std::string_view line = block.substr(start, at - start + kLineReach);
  line = line.substr(0, line.find('\n'));
  return line.substr(0, line.find('\r'));
}

void append_without_escapes(std::string& text, std::string_view line) {
  for (size_t at = line.find('\x1b'); at != std::string_view::npos; at = line.find('\x1b')) {
    text.append(line.substr(0, at));
    line.remove_prefix(std::min(line.size(), at + escape_length(line.substr(at))));
  }
  text.append(line);
}

std::string_view without_prefixes(std::string_view line) {
  static const RE2 prefixes(
      "(?:" + kBeforeTime + kLineTime + R"(\]? ?)?(?:\xEF\xBB\xBF)?)" +
          R"((?:\s|##\[(?:error|warning)\]|\xE2\x94\x82|#\d+ \d+\.\d+ |\d+: |\d+>|[\[(]?\d\d:\d\d:\d\d[\]) ])"
          // Mozilla's mach, and Fedora's mock.
          R"(|\d+:\d\d\.\d\d |DEBUG util\.py:\d+: )*)",
      RE2::Latin1);
  re2::StringPiece rest(line.data(), line.size());
  RE2::Consume(&rest, prefixes);
  return {rest.data(), rest.size()};
}

std::string plain_text(std::string_view line) {
  std::string text;
  append_without_escapes(text, line);
  return std::string(trim(without_prefixes(text)));
}

bool is_echoed_script(std::string_view line) {
  constexpr std::string_view kColour = "\x1b[36;1m";
  return line.find(kColour) != std::string_view::npos && without_prefixes(line).starts_with(kColour);
}

std::optional<Time> time_of_line(std::string_view line) {
  static const RE2 stamp(kBeforeTime + "(" + kLineTime + ")", RE2::Latin1);
  std::string text;
  return RE2::PartialMatch({line.data(), line.size()}, stamp, &text) ? parse_time(text) : std::nullopt;
}

std::string evidence_text(std::string_view line) {
  line = trim(line);
  if (line.size() <= kLongestEvidence) return display_text(line);
  size_t end = kLongestEvidence;
  while (end > kLongestEvidence - 3 && (line[end] & 0xC0) == 0x80) --end;
  return display_text(line.substr(0, end)) + "...";
}

}  // namespace weft::supervisor
