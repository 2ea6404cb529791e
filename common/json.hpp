#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// Ordered, because a matrix's axes have an order. Lookup is linear: keep big collections in arrays.
using Json = nlohmann::ordered_json;

/// A value of two bytes takes a hundred in memory, so others' JSON may hold 250,000. The user's own files and the
/// daemon's answers may hold any number.
enum class JsonValues { limited, any };

/// Parses untrusted JSON, with or without a BOM. Throws InputError, naming `what`, on bad syntax,
/// nesting past 64 levels, an object with more than 10,000 keys, or too many values.
Json parse_json(std::string_view text, std::string_view what, JsonValues values = JsonValues::limited);

/// The only way to serialise: invalid UTF-8 is replaced, where Json::dump would throw.
std::string dump_json(const Json& value, int indent = -1);

/// The member, or `fallback` where it is absent or null. Throws Json::type_error on another type.
template <typename T>
T member_or(const Json& object, std::string_view key, T fallback) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return fallback;
  return found->template get<T>();
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace weft
