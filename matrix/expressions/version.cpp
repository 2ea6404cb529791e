#include "matrix/expressions/version.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <compare>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/pieces.hpp"
#include "common/text.hpp"

namespace weft::expressions {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

// A run of digits or of letters. The default is the zero that pads a shorter version.
struct VersionPart {
  enum Rank { development, prerelease, number, post };
  Rank rank = number;
  size_t digits = 0;  // before `text`, so that numbers of any length order correctly
  std::string text;
  auto operator<=>(const VersionPart&) const = default;
};

using VersionParts = std::vector<VersionPart>;
constexpr size_t kMostVersionParts = 1000;

// Empty where the text is no version. A conda build string, as in "3.10.* *_cpython", is ignored.
VersionParts version_parts(std::string_view text) {
  text = trim(text);
  if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
  text = text.substr(0, text.find_first_of(" +"));
  VersionParts parts;
  if (text.empty() || !is_digit(text[0])) return parts;
  for (size_t at = 0; at < text.size();) {
    if (parts.size() == kMostVersionParts) return {};
    const size_t start = at++;
    if (!is_digit(text[start]) && !is_letter(text[start])) continue;
    while (at < text.size() && (is_digit(text[start]) ? is_digit(text[at]) : is_letter(text[at]))) ++at;
    std::string run = lower(text.substr(start, at - start));
    if (is_digit(run[0])) {
      run.erase(0, run.find_first_not_of('0'));
      parts.push_back({VersionPart::number, run.size(), run});
    } else {
      const auto rank = run == "post" ? VersionPart::post : VersionPart::prerelease;
      parts.push_back({run == "dev" ? VersionPart::development : rank, 0, run});
    }
  }
  return parts;
}

int compare_parts(const VersionParts& left, const VersionParts& right) {
  static const VersionPart zero;
  size_t l = 0;
  size_t r = 0;
  while (l < left.size() || r < right.size()) {
    // The shorter release number is padded before its suffix, so that 1rc1 equals 1.0rc1.
    const bool left_number = l < left.size() && left[l].rank == VersionPart::number;
    const bool right_number = r < right.size() && right[r].rank == VersionPart::number;
    const VersionPart& a = l < left.size() && (left_number || !right_number) ? left[l++] : zero;
    const VersionPart& b = r < right.size() && (right_number || !left_number) ? right[r++] : zero;
    if (a != b) return a < b ? -1 : 1;
  }
  return 0;
}

bool has_prefix(VersionParts version, const VersionParts& prefix) {
  version.resize(prefix.size());
  return version == prefix;
}

// As in 3.13t, the free-threaded build of Python 3.13, which is no pre-release of it.
bool is_free_threaded(std::string_view version) {
  return version.size() > 1 && version.find_first_not_of("0123456789.") == version.size() - 1 && version.back() == 't';
}

bool term_matches(std::string_view text, std::string_view term, std::string_view range) {
  term = trim(term);
  if (term == "*") return true;
  const std::string_view op = term.substr(0, term.find_first_not_of("<>=!~"));
  const std::string_view operand = trim(term.substr(op.size()));
  if (is_free_threaded(text) && !is_free_threaded(operand)) text.remove_suffix(1);
  const VersionParts version = version_parts(text);
  VersionParts bound = version_parts(operand);
  const bool known = op.empty() || op == "=" || op == "==" || op == "!=" || op == "<" || op == "<=" || op == ">" ||
                     op == ">=" || (op == "~=" && bound.size() > 1);
  const bool stray = operand.find_first_of("<>=!~ ()") != std::string_view::npos ||
                     operand.substr(0, operand.size() - 1).find('*') != std::string_view::npos ||
                     operand.ends_with(".x");
  if (!known || bound.empty() || stray) {
    throw InputError(fmt::format("{} is not a version range; write one such as '>=12.8,<13' or '12.*'", quote(range)));
  }
  if (version.empty()) return op == "!=";
  const int order = compare_parts(version, bound);
  if (op.empty() || op == "=") return has_prefix(version, bound);
  if (op == "==" || op == "!=")
    return (operand.ends_with('*') ? has_prefix(version, bound) : order == 0) == (op == "==");
  if (op == "~=") {
    bound.pop_back();
    return order >= 0 && has_prefix(version, bound);
  }
  return order == 0 ? op.size() == 2 : (order < 0) == (op[0] == '<');
}

}  // namespace

int compare_versions(std::string_view left, std::string_view right) {
  const VersionParts a = version_parts(left);
  const VersionParts b = version_parts(right);
  if (a.empty() && b.empty()) return left.compare(right);
  if (a.empty() || b.empty()) return a.empty() ? -1 : 1;
  return compare_parts(a, b);
}

bool version_matches(std::string_view version, std::string_view range) {
  // No short cut: a malformed term is reported whatever the version is.
  bool any = false;
  // The space makes an empty range, or an empty alternative, one malformed term.
  const std::string padded = std::string(range) + " ";
  for (const std::string_view alternative : pieces(padded, '|')) {
    const std::string terms = std::string(alternative) + " ";
    bool all = true;
    for (const std::string_view term : pieces(terms, ',')) all = term_matches(version, term, range) && all;
    any = any || all;
  }
  return any;
}

}  // namespace weft::expressions
