#include "common/yaml.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/units.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse_shape(const Yaml& node, std::string_view what, std::string_view wanted) {
  std::string found = quote(node.text);
  if (node.is_list()) found = "a list";
  if (node.is_map()) found = "a map";
  if (node.is_null() && node.text.empty()) found = "empty";
  throw InputError(node.place, fmt::format("{} is {}; it must be {}", what, found, wanted));
}

}  // namespace

const Yaml* Yaml::find(std::string_view key) const {
  const auto found = std::ranges::find(entries, key, &YamlEntry::key);
  return found == entries.end() ? nullptr : &found->value;
}

const std::string& Yaml::as_text(std::string_view what) const {
  if (is_null() && !text.empty()) refuse_shape(*this, what, "text, so put it in quotes");
  if (!is_scalar()) refuse_shape(*this, what, "one value");
  return text;
}

bool Yaml::as_boolean(std::string_view what) const {
  const std::string word = lower(text);
  if (!is_scalar() || (word != "true" && word != "false")) refuse_shape(*this, what, "true or false");
  return word == "true";
}

int64_t Yaml::as_integer(std::string_view what, int64_t least, int64_t most) const {
  const auto number = parse_integer(text);
  if (!number || *number < least || *number > most) {
    refuse_shape(*this, what, fmt::format("a whole number from {} to {}", least, most));
  }
  return *number;
}

std::vector<std::string> Yaml::as_texts(std::string_view what) const {
  if (is_scalar()) return {text};
  if (!is_list()) refuse_shape(*this, what, "a value or a list of values");
  const std::string item_what = fmt::format("an item of {}", what);
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(item.as_text(item_what));
  return texts;
}

const std::vector<YamlEntry>& Yaml::as_map(std::string_view what) const {
  if (!is_map() && !is_null()) refuse_shape(*this, what, "a map of `name: value`");
  return entries;
}

void Yaml::check_keys(std::string_view what, const std::vector<std::string>& valid) const {
  for (const auto& entry : as_map(what)) {
    if (std::ranges::find(valid, entry.key) != valid.end()) continue;
    throw InputError(entry.place,
                     fmt::format("unknown key {} in {}; {}", quote(entry.key), what, suggest(entry.key, valid)));
  }
}

}  // namespace weft
