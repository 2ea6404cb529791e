#include "common/encoding.hpp"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/nowide/utf/convert.hpp>
#include <utility>

namespace weft {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::pair<std::string_view, Encoding>, 4> kWideMarks{{
    {"\xFF\xFE\0\0"sv, {.unit_bytes = 4, .big_endian = false, .mark_bytes = 4}},
    {"\0\0\xFE\xFF"sv, {.unit_bytes = 4, .big_endian = true, .mark_bytes = 4}},
    {"\xFF\xFE"sv, {.unit_bytes = 2, .big_endian = false, .mark_bytes = 2}},
    {"\xFE\xFF"sv, {.unit_bytes = 2, .big_endian = true, .mark_bytes = 2}},
}};

bool holds(std::string_view bytes, std::string_view part) { return bytes.find(part) != std::string_view::npos; }

bool is_unmarked_utf16(std::string_view start, bool big_endian) {
  const size_t high = big_endian ? 0 : 1;
  const size_t units = std::min<size_t>(start.size() / 2, 256);
  const auto is_ascii = [&](size_t unit) { return start[2 * unit + high] == 0 && start[2 * unit + 1 - high] != 0; };
  size_t ascii = 0;
  for (size_t unit = 0; unit < units; ++unit) {
    if (is_ascii(unit)) ++ascii;
  }
  if (4 * ascii > 3 * units) return true;
  // A file in another script still starts with its syntax. So can output with NULs, but its line ends are narrow.
  if (units < 2 || !is_ascii(0) || !is_ascii(1)) return false;
  return !holds(start, "\n") || holds(start, big_endian ? "\0\n"sv : "\n\0"sv);
}

template <typename Unit>
std::string wide_to_utf8(std::string_view bytes, bool big_endian) {
  namespace endian = boost::endian;
  using Utf16 = boost::nowide::utf::utf_traits<char16_t>;
  std::basic_string<Unit> units(bytes.size() / sizeof(Unit), 0);
  bytes.copy(reinterpret_cast<char*>(units.data()), units.size() * sizeof(Unit));
  for (Unit& unit : units) unit = big_endian ? endian::big_to_native(unit) : endian::little_to_native(unit);
  if constexpr (sizeof(Unit) == 2) {
    // Boost would swallow the character after half a pair, which may be a quote or a line end.
    for (size_t at = 0; at + 1 < units.size(); ++at) {
      if (Utf16::is_first_surrogate(units[at]) && !Utf16::is_second_surrogate(units[at + 1])) units[at] = u'\uFFFD';
    }
  }
  return boost::nowide::utf::convert_string<char>(units.data(), units.data() + units.size());
}

std::string to_utf8(std::string_view bytes, const Encoding& encoding) {
  if (encoding.unit_bytes == 2) return wide_to_utf8<char16_t>(bytes, encoding.big_endian);
  if (encoding.unit_bytes == 4) return wide_to_utf8<char32_t>(bytes, encoding.big_endian);
  return std::string(bytes);
}

}  // namespace

Encoding encoding_of(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) return {.mark_bytes = 3};
  for (const auto& [mark, encoding] : kWideMarks) {
    // A program's output can start with any bytes, but wide text soon has a zero.
    if (start == mark || (start.starts_with(mark) && holds(start.substr(0, 256), "\0"sv))) return encoding;
  }
  for (const bool big_endian : {false, true}) {
    if (is_unmarked_utf16(start, big_endian)) return {.unit_bytes = 2, .big_endian = big_endian};
  }
  return {};
}

std::string decode_text(std::string_view bytes, const Encoding& encoding) {
  std::string text = to_utf8(bytes, encoding);
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

}  // namespace weft
