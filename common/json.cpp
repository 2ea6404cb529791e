#include "common/json.hpp"

#include <fmt/format.h>

#include <array>

#include "common/error.hpp"
#include "common/text.hpp"

namespace weft {
namespace {

constexpr size_t kMaxJsonDepth = 64;
constexpr size_t kMaxJsonKeys = 10'000;
constexpr size_t kMaxJsonValues = 250'000;

// The position of the quote that closes the string which opens at `start`, or one past the text's end.
size_t end_of_json_string(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at;
}

// Runs before the parser: depth would overflow the stack, many keys cost quadratic time, and many values memory.
void check_json_limits(std::string_view text, std::string_view what, JsonValues allowed) {
  std::array<size_t, kMaxJsonDepth + 1> keys{};
  size_t depth = 0;
  size_t values = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '"': at = end_of_json_string(text, at); continue;
      case '[':
      case '{':
        if (depth == kMaxJsonDepth) {
          throw InputError(fmt::format("{} nests deeper than {} levels; flatten it", what, kMaxJsonDepth));
        }
        ++depth;
        ++values;
        keys[depth] = 0;
        break;
      case ']':
      case '}':
        if (depth > 0) --depth;
        break;
      case ',': ++values; break;
      case ':': ++keys[depth]; break;
      default: continue;
    }
    if (keys[depth] > kMaxJsonKeys) {
      throw InputError(fmt::format("{} has an object with more than {} keys; use an array", what, kMaxJsonKeys));
    }
    if (values > kMaxJsonValues && allowed == JsonValues::limited) {
      throw InputError(fmt::format("{} has more than {} values; leave out what is not needed", what, kMaxJsonValues));
    }
  }
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what, JsonValues values) {
  check_json_limits(text, what, values);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find(']') + 2);
    throw InputError(fmt::format("{} is not valid JSON: {}", what, display_text(reason.substr(0, 300))));
  }
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace weft
