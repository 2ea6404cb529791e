#include "matrix/dialects/texts.hpp"

#include <re2/re2.h>

#include "common/error.hpp"
#include "common/text.hpp"

namespace weft::dialects {
namespace {

size_t end_of_expression(std::string_view text, size_t at, std::string_view quotes) {
  for (; at < text.size() && text.substr(at, 2) != "}}"; ++at) {
    if (quotes.find(text[at]) == std::string_view::npos) continue;
    at = text.find(text[at], at + 1);
    if (at == std::string_view::npos) break;
  }
  return at < text.size() ? at : std::string_view::npos;
}

}  // namespace

std::vector<std::string> split_at(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (size_t at = text.find(separator); !separator.empty() && at != std::string_view::npos;
       at = text.find(separator)) {
    if (parts.size() * sizeof(std::string) > kMaxExpressionBytes) throw InputError("it makes too many parts");
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  parts.emplace_back(text);
  return parts;
}

std::string join_bounded(const std::vector<std::string>& parts, std::string_view separator) {
  if (parts.size() * separator.size() > kMaxExpressionBytes) throw InputError("it makes too much text");
  return join(parts, separator);
}

std::string replace_all(std::string_view text, std::string_view old_part, std::string_view new_part) {
  return join_bounded(split_at(text, old_part), new_part);
}

std::string short_pin(const std::string& value) {
  static const RE2 pin(R"((\d+(?:\.\d+)*)(?:\.\*|(?:\.\*)? \*(?:_cp\d+(t)|\S*)))");
  std::string version;
  std::string free_threaded;
  return RE2::FullMatch(value, pin, &version, &free_threaded) ? version + free_threaded : value;
}

Pieces cut_at_expressions(std::string_view text, std::string_view quotes) {
  Pieces pieces;
  for (size_t open = text.find("${{"); open != std::string_view::npos; open = text.find("${{")) {
    const size_t close = end_of_expression(text, open + 3, quotes);
    if (close == std::string_view::npos) break;
    pieces.literals.emplace_back(text.substr(0, open));
    pieces.expressions.emplace_back(trim(text.substr(open + 3, close - open - 3)));
    text.remove_prefix(close + 2);
  }
  pieces.literals.emplace_back(text);
  return pieces;
}

}  // namespace weft::dialects
