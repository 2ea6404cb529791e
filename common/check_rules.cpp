#include "common/check_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "common/cuda/targets.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "common/wildcard.hpp"

namespace weft {
namespace {

// Braces go first, since their commas separate nothing.
Globs read_rule_globs(const std::vector<std::string>& texts) {
  std::set<std::string> globs;
  for (const std::string& text : texts) {
    for (std::string list : glob_alternatives(text)) {
      std::ranges::replace_if(list, [](char c) { return c == ',' || c == '\n' || c == '\t' || c == '\r'; }, ' ');
      for (const std::string& glob : split(list, ' ')) globs.insert(glob);
    }
  }
  globs.erase("");
  return {globs.begin(), globs.end()};
}

DottedVersion read_glibc_version(const std::string& text) {
  const auto version = parse_dotted_version(text);
  if (version && version->size() > 1 && version->front() == 2) return *version;
  throw InputError(fmt::format("{} is no version of glibc; write the oldest to support, such as 2.28", quote(text)));
}

std::set<int> read_gpu_numbers(const std::string& text) {
  std::set<int> gpus;
  for (const cuda::Target& target : cuda::parse_arch_list(text).targets) gpus.insert(target.arch.number);
  return gpus;
}

int64_t read_byte_count(const std::string& text) {
  const auto plain = parse_integer(text);
  return plain && *plain >= 0 ? *plain : parse_size(text);
}

Growth read_growth(const std::string& text) {
  const std::string number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view unit = trim(std::string_view(text).substr(number.size()));
  if (!parse_dotted_version(number) || std::ranges::count(number, '.') > 1 || unit.empty()) {
    throw InputError(fmt::format("{} is no limit on growth; write a share or a size, such as 5% or 10MB", quote(text)));
  }
  if (unit == "%") return {.share = std::strtod(number.c_str(), nullptr) / 100, .text = text};
  return {.bytes = parse_size(text), .text = text};
}

std::string comparable_package_name(std::string_view name, bool python) {
  std::string text = lower(name);
  if (python) std::ranges::replace_if(text, [](char c) { return c == '_' || c == '.'; }, '-');
  return text;
}

}  // namespace

std::optional<DottedVersion> parse_dotted_version(std::string_view text) {
  DottedVersion version;
  for (const std::string& part : split(text, '.')) {
    const auto number = parse_integer(part);
    if (!number || *number < 0) return std::nullopt;
    version.push_back(*number);
  }
  return version.empty() ? std::nullopt : std::optional(version);
}

void CheckRules::set(const std::string& key, const std::vector<std::string>& texts, const Place& place) {
  const std::string text(trim(join(texts, ",")));
  try {
    if (key == "libraries") libraries = read_rule_globs(texts);
    if (key == "copies") copies = read_rule_globs(texts);
    if (key == "forbid") forbid = read_rule_globs(texts);
    if (key == "glibc") glibc = read_glibc_version(text);
    if (key == "cuda") cuda = read_gpu_numbers(text);
    if (key == "size") size = read_byte_count(text);
    if (key == "growth") growth = read_growth(text);
    if (key == "names") names = read_rule_globs(texts);
  } catch (const InputError& error) {
    throw InputError(place, fmt::format("`{}`: {}", key, error.what()));
  }
}

const std::vector<std::string>& check_rule_keys() {
  static const std::vector<std::string> keys{"libraries", "copies", "forbid", "glibc",
                                             "cuda",      "size",   "growth", "names"};
  return keys;
}

CheckRules check_rules_from_json(const Json& object) {
  CheckRules rules;
  for (const std::string& key : check_rule_keys()) {
    if (object.contains(key)) rules.set(key, object[key].get<std::vector<std::string>>());
  }
  return rules;
}

bool is_listed_package(const Globs& names, std::string_view name, bool python) {
  return std::ranges::any_of(names, [&](const std::string& glob) {
    return name_matches(comparable_package_name(glob, python), comparable_package_name(name, python));
  });
}

}  // namespace weft
