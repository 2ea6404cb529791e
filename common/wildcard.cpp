#include "common/wildcard.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace weft {
namespace {

/// How much of the pattern's start matches the byte: 0 where it does not.
size_t match_one(std::string_view pattern, char c) {
  const bool negated = pattern.starts_with("[!") || pattern.starts_with("[^");
  const size_t first = negated ? 2 : 1;
  const size_t close = pattern[0] == '[' ? pattern.find(']', first + 1) : std::string_view::npos;
  if (close == std::string_view::npos) return pattern[0] == c ? 1 : 0;
  bool listed = false;
  for (size_t at = first; at < close; ++at) {
    const bool range = at + 2 < close && pattern[at + 1] == '-';
    listed = listed || (pattern[at] <= c && c <= pattern[range ? at + 2 : at]);
    if (range) at += 2;
  }
  return listed != negated ? close + 1 : 0;
}

}  // namespace

bool name_matches(std::string_view pattern, std::string_view name) {
  if (name.starts_with('.') && !pattern.starts_with('.')) return false;
  size_t at = 0;
  size_t in_name = 0;
  size_t star = std::string_view::npos;
  size_t star_in_name = 0;
  while (in_name < name.size()) {
    if (at < pattern.size() && pattern[at] == '*') {
      star = ++at;
      star_in_name = in_name;
    } else if (at < pattern.size() && pattern[at] == '?') {
      ++at;
      in_name += std::max<size_t>(1, utf8_length(name.substr(in_name)));
    } else if (const size_t used = at < pattern.size() ? match_one(pattern.substr(at), name[in_name]) : 0) {
      at += used;
      ++in_name;
    } else if (star != std::string_view::npos) {
      at = star;
      in_name = ++star_in_name;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

std::vector<std::string> glob_alternatives(std::string_view glob) {
  constexpr size_t kMost = 256;
  std::vector<std::string> globs{std::string(glob)};
  for (size_t done = 0; done < globs.size();) {
    const std::string text = globs[done];
    size_t close = 0;
    size_t open = std::string::npos;
    while (open == std::string::npos && (close = text.find('}', close + 1)) != std::string::npos) {
      open = text.find_last_of("{}", close - 1);
      if (open != std::string::npos && (text[open] != '{' || text.find(',', open) > close)) open = std::string::npos;
    }
    if (open == std::string::npos) {
      ++done;
      continue;
    }
    globs.erase(globs.begin() + done);
    for (const auto& choice : split(text.substr(open + 1, close - open - 1), ','))
      globs.push_back(text.substr(0, open) + choice + text.substr(close + 1));
    if (globs.size() > kMost)
      throw InputError(fmt::format("the glob {} has over {} alternatives; use *", quote(glob), kMost));
  }
  return globs;
}

}  // namespace weft
