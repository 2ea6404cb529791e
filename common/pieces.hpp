#pragma once

#include <ranges>
#include <string_view>

namespace weft {

/// As `split`, but one piece at a time. For others' text: a list of empty strings is 32 times its separators' size.
inline auto pieces(std::string_view text, char separator) {
  const auto as_text = [](const auto& piece) { return std::string_view(piece.begin(), piece.end()); };
  return text | std::views::split(separator) | std::views::transform(as_text);
}

}  // namespace weft
