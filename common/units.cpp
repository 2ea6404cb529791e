#include "common/units.hpp"

#include <date/date.h>
#include <fmt/format.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>
#include <sstream>

#include "common/text.hpp"

namespace weft {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr std::array<Unit, 5> kTimeUnits{{{"d", 86'400e3}, {"h", 3'600e3}, {"m", 60e3}, {"s", 1e3}, {"ms", 1}}};
constexpr std::array<Unit, 9> kSizeUnits{{{"tib", 0x1p40},
                                          {"gib", 0x1p30},
                                          {"mib", 0x1p20},
                                          {"kib", 0x1p10},
                                          {"tb", 1e12},
                                          {"gb", 1e9},
                                          {"mb", 1e6},
                                          {"kb", 1e3},
                                          {"b", 1}}};

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

// Takes one "number unit" pair off the front.
std::optional<double> take_quantity(std::string_view& text, std::span<const Unit> units) {
  double number = 0;
  size_t at = 0;
  for (; at < text.size() && is_decimal_digit(text[at]); ++at) number = number * 10 + (text[at] - '0');
  if (at == 0) return std::nullopt;
  if (at < text.size() && text[at] == '.') {
    double scale = 1;
    for (++at; at < text.size() && is_decimal_digit(text[at]); ++at) number += (text[at] - '0') * (scale /= 10);
  }
  text = trim(text.substr(at));
  size_t length = 0;
  while (length < text.size() && std::isalpha(static_cast<unsigned char>(text[length])) != 0) ++length;
  const std::string name = lower(text.substr(0, length));
  text = trim(text.substr(length));
  for (const auto& unit : units) {
    if (unit.name == name) return number * unit.factor;
  }
  return std::nullopt;
}

}  // namespace

Duration parse_duration(std::string_view text, const Place& place) {
  std::string_view rest = trim(text);
  if (rest == "0") return Duration(0);
  double total = 0;
  do {
    const auto part = take_quantity(rest, kTimeUnits);
    if (!part) throw InputError(place, quote(text) + " is not a duration; write it like 500ms, 90s or 2h45m");
    total += *part;
  } while (!rest.empty());
  if (total > 36'500 * kTimeUnits[0].factor) throw InputError(place, quote(text) + " is too long; the most is 36500d");
  return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
  const int64_t ms = duration.count();
  if (ms < 0) return "-" + format_duration(-duration);
  if (ms == 0) return "0s";
  if (ms < 1000) return fmt::format("{}ms", ms);
  if (ms < 9950 && ms % 1000 != 0) return fmt::format("{:.1f}s", to_seconds(duration));
  const int64_t seconds = (ms + 500) / 1000;
  if (seconds < 60) return fmt::format("{}s", seconds);
  const bool hours = seconds >= 3600;
  const int64_t small = hours ? (seconds + 30) / 60 : seconds;
  const std::string first = fmt::format("{}{}", small / 60, hours ? 'h' : 'm');
  return small % 60 == 0 ? first : fmt::format("{}{}{}", first, small % 60, hours ? 'm' : 's');
}

int64_t parse_size(std::string_view text, const Place& place) {
  std::string_view rest = trim(text);
  if (rest == "0") return 0;
  const auto bytes = take_quantity(rest, kSizeUnits);
  if (!bytes || !rest.empty()) throw InputError(place, quote(text) + " is not a size; write it like 512MiB or 16GB");
  if (*bytes > 0x1p60) throw InputError(place, quote(text) + " is too large; the most is 1048576TiB");
  return std::llround(*bytes);
}

std::string format_size(int64_t bytes) {
  constexpr std::array<std::string_view, 4> kNames{"TiB", "GiB", "MiB", "KiB"};
  for (size_t i = 0; i < kNames.size(); ++i) {
    const double count = static_cast<double>(bytes) / kSizeUnits[i].factor;
    if (std::abs(count) >= 1) return fmt::format("{:.1f}{}", count, kNames[i]);
  }
  return fmt::format("{}B", bytes);
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string format_time(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

std::optional<Time> parse_time(std::string_view text) {
  std::istringstream stream{std::string(text)};
  date::sys_days day;
  Duration clock{};
  stream >> date::parse("%F", day);
  stream.ignore();  // a T, or a space
  stream >> date::parse("%T", clock);
  // The library takes fields of one digit too, so a time that was cut short would pass.
  if (stream.fail() || text.size() < std::string_view("YYYY-MM-DDThh:mm:ss").size()) return std::nullopt;

  std::string zone;
  std::getline(stream, zone, '\0');
  zone.erase(0, zone.find_first_not_of("0123456789"));  // what is finer than milliseconds
  if (zone.empty() || zone == "Z") return day + clock;
  if (zone.size() != std::string_view("+hh:mm").size()) return std::nullopt;
  std::istringstream zone_stream(zone);
  date::fields<Duration> no_fields;
  std::chrono::minutes offset{};
  if (!date::from_stream(zone_stream, "%Ez", no_fields, static_cast<std::string*>(nullptr), &offset))
    return std::nullopt;
  return day + clock - offset;
}

}  // namespace weft
