#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Text functions for other tools' expressions. Those that can multiply a text throw InputError past the limit.
namespace weft::dialects {

constexpr size_t kMaxExpressionBytes = 4 << 20;

/// An empty separator splits nothing.
std::vector<std::string> split_at(std::string_view text, std::string_view separator);
std::string join_bounded(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view old_part, std::string_view new_part);

/// A conda pin as people say it: 3.12 for `3.12.* *_cpython`, and 3.13t for `3.13.* *_cp313t`. Other text stays.
std::string short_pin(const std::string& value);

/// A text cut at its `${{ }}`. There is one more literal than there are expressions.
struct Pieces {
  std::vector<std::string> literals;
  std::vector<std::string> expressions;

  bool is_one_expression() const { return expressions.size() == 1 && literals[0].empty() && literals[1].empty(); }
};

/// Braces between `quotes` do not end an expression. A `${{` that never ends stays literal.
Pieces cut_at_expressions(std::string_view text, std::string_view quotes = "'");

}  // namespace weft::dialects
