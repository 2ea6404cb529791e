#include "matrix/expressions/value.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "common/text.hpp"
#include "matrix/expressions/expression.hpp"

namespace weft::expressions {
namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

char upper_ascii(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }

double parse_radix(std::string_view digits, int radix) {
  double number = 0;
  for (const char c : digits) {
    const size_t digit = std::string_view("0123456789ABCDEF", radix).find(upper_ascii(c));
    if (digit == std::string_view::npos) return kNotANumber;
    number = number * radix + static_cast<double>(digit);
  }
  return number;
}

std::string number_text(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return number == 0 ? "0" : fmt::format("{:.15G}", number);
}

}  // namespace

Value owned(Json json) {
  auto owner = std::make_shared<const Json>(std::move(json));
  return {owner.get(), owner};
}

Value boolean_value(bool value) {
  static const Json yes = true;
  static const Json no = false;
  return {value ? &yes : &no};
}

Value null_value() {
  static const Json null;
  return {&null};
}

Json number_json(double number) {
  const bool whole = std::abs(number) < 9e15 && number == std::floor(number);
  return whole ? Json(static_cast<int64_t>(number)) : Json(number);
}

double parse_number(std::string_view text) {
  text = trim(text);
  if (text.empty()) return 0;
  if (text.size() > 2 && text.starts_with("0x")) return parse_radix(text.substr(2), 16);
  if (text.size() > 2 && text.starts_with("0o")) return parse_radix(text.substr(2), 8);
  const bool infinite = text == "Infinity" || text == "+Infinity" || text == "-Infinity";
  if (!infinite && text.find_first_not_of("0123456789+-.eE") != std::string_view::npos) return kNotANumber;
  const std::string copy(text);
  char* end = nullptr;
  const double number = std::strtod(copy.c_str(), &end);
  return *end == '\0' ? number : kNotANumber;
}

double to_number(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return parse_number(value.get_ref<const std::string&>());
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return value.is_null() ? 0 : kNotANumber;
}

std::string fold_case(std::string_view text) {
  std::string folded;
  folded.reserve(text.size());
  for (size_t at = 0; at < text.size();) {
    const auto [code, length] = (text[at] & 0x80) == 0 ? Character() : first_character(text.substr(at));
    if (length == 0) {
      folded += upper_ascii(text[at++]);
      continue;
    }
    std::string upper;
    append_utf8(upper, utf8proc_toupper(static_cast<utf8proc_int32_t>(code)));
    // As on GitHub, the dotless i, the long s and the sharp s have no partner. Theirs are of another length.
    folded += upper.size() == length ? std::string_view(upper) : text.substr(at, length);
    at += length;
  }
  return folded;
}

bool same_name(std::string_view left, std::string_view right) {
  // Folding keeps the length in bytes.
  if (left.size() != right.size()) return false;
  for (size_t at = 0; at < left.size(); ++at) {
    if ((left[at] & 0x80) != 0) return fold_case(left) == fold_case(right);
    if (upper_ascii(left[at]) != upper_ascii(right[at])) return false;
  }
  return true;
}

const Json* find_member(const Json& object, std::string_view name) {
  if (!object.is_object()) return nullptr;
  const Json* other_case = nullptr;
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
    if (key == name) return &value;
    if (other_case == nullptr && same_name(key, name)) other_case = &value;
  }
  return other_case;
}

std::partial_ordering compare_loosely(const Json& left, const Json& right) {
  if (left.is_string() && right.is_string()) {
    return fold_case(left.get_ref<const std::string&>()) <=> fold_case(right.get_ref<const std::string&>());
  }
  if (left.is_structured() && &left == &right) return std::partial_ordering::equivalent;
  return to_number(left) <=> to_number(right);
}

bool loosely_equal(const Json& left, const Json& right) {
  if (left.is_string() && right.is_string()) {
    return same_name(left.get_ref<const std::string&>(), right.get_ref<const std::string&>());
  }
  return std::is_eq(compare_loosely(left, right));
}

bool is_truthy(const Json& value) {
  if (value.is_structured()) return true;
  if (value.is_string()) return !value.get_ref<const std::string&>().empty();
  const double number = to_number(value);
  return number != 0 && !std::isnan(number);
}

std::string to_text(const Json& value) {
  if (value.is_string()) return value.get_ref<const std::string&>();
  if (value.is_number()) return number_text(value.get<double>());
  if (value.is_boolean()) return value.get<bool>() ? "true" : "false";
  if (value.is_null()) return "";
  return value.is_array() ? "Array" : "Object";
}

}  // namespace weft::expressions
