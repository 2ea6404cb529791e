#include "common/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <cctype>
#include <numeric>

#include "common/encoding.hpp"

namespace weft {
namespace {

// Swapping two neighbours counts as one edit, since that is the commonest typo.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row[b.size()];
}

}  // namespace

Character first_character(std::string_view bytes) {
  if (bytes.empty()) return {};
  utf8proc_int32_t code = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()), std::ssize(bytes), &code);
  if (length < 0) return {};
  return {static_cast<char32_t>(code), static_cast<size_t>(length)};
}

size_t utf8_length(std::string_view bytes) { return first_character(bytes).length; }

void append_utf8(std::string& text, char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  text.append(bytes.begin(), bytes.begin() + length);
}

std::string display_text(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto [code, length] = first_character(bytes);
    const bool control = (code < 0x20 && code != '\t') || (code >= 0x7F && code < 0xA0);
    if (length == 0 || control) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
      bytes.remove_prefix(1);
    } else {
      text += bytes.substr(0, length);
      bytes.remove_prefix(length);
    }
  }
  return text;
}

std::string quote(std::string_view value) {
  size_t length = std::min<size_t>(value.size(), 80);
  while (length < value.size() && length > 76 && (value[length] & 0xC0) == 0x80) --length;
  return "'" + display_text(value.substr(0, length)) + (length < value.size() ? "...'" : "'");
}

std::string decode_text_file(std::string_view bytes) {
  const Encoding encoding = encoding_of(bytes);
  return decode_text(bytes.substr(encoding.mark_bytes), encoding);
}

std::string suggest(std::string_view wrong, const std::vector<std::string>& valid) {
  if (valid.empty()) return "there is none to choose from";
  const std::string typed = lower(wrong.substr(0, 100));
  const std::string* nearest = nullptr;
  // One letter is one edit from any other, and still no near miss.
  const size_t farthest = typed.size() < 2 ? 0 : std::max<size_t>(1, (typed.size() + 1) / 3);
  std::pair<size_t, bool> best{farthest + 1, false};
  for (const auto& candidate : valid) {
    const std::string other = lower(std::string_view(candidate).substr(0, 100));
    // Of equally near ones, a word that was cut short is the likelier: 'of' is 'off' sooner than 'on'.
    const std::pair distance{edit_distance(typed, other), !other.starts_with(typed)};
    if (distance < best) {
      best = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) return "did you mean " + quote(*nearest) + "?";
  constexpr size_t kShown = 40;
  std::string text = "use one of: ";
  for (size_t i = 0; i < std::min(valid.size(), kShown); ++i) text += (i > 0 ? ", " : "") + display_text(valid[i]);
  return valid.size() > kShown ? text + ", ..." : text;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string url_encode(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string url_decode(std::string_view text) {
  std::string decoded;
  // Boost refuses a whole text for one stray %, so it gets one escape at a time.
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find('%', 1));
    const auto escaped = boost::urls::make_pct_string_view(piece);
    decoded += escaped ? escaped->decode() : std::string(piece);
    text.remove_prefix(piece.size());
  }
  return decoded;
}

}  // namespace weft
