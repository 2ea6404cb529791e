#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/pieces.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"

namespace weft::dialects {
namespace {

template <typename Test>
bool any_node(const Yaml& node, const Test& test) {
  return test(node) || std::ranges::any_of(node.items, [&](const Yaml& item) { return any_node(item, test); }) ||
         std::ranges::any_of(node.entries, [&](const YamlEntry& entry) { return any_node(entry.value, test); });
}

std::optional<Dialect> dialect_by_name(const std::string& path, const Files& files) {
  const std::string_view name = file_name(path);
  if (!files.contains(path) || name == "conda-forge.yml" || file_name(beside(path, ".")) == ".ci_support") {
    return Dialect::feedstock;
  }
  if (name == "conda_build_config.yaml") return Dialect::conda;
  if (name == "variants.yaml") return Dialect::rattler;
  return std::nullopt;
}

bool has_line_selector(std::string_view bytes) {
  const std::string text = decode_text_file(bytes);
  return std::ranges::any_of(pieces(text, '\n'), [](std::string_view line) {
    return !trim(line).starts_with('#') && trim(line).ends_with(']') && line.find("# [") != std::string::npos;
  });
}

std::optional<Dialect> dialect_by_content(const std::string& path, const std::string& bytes) {
  Yaml root;
  try {
    root = parse_yaml(bytes, path, {.duplicate_keys = true});
  } catch (const InputError&) {
    // A variant file need only be YAML once its selectors have applied.
    if (has_line_selector(bytes)) return Dialect::conda;
    throw;
  }
  const auto has_key = [&](std::string_view key) { return root.find(key) != nullptr; };
  if (const Yaml* tasks = root.find("tasks"); tasks != nullptr && tasks->is_map()) {
    throw InputError({path}, "this is a weft spec; `weft plan` shows its jobs");
  }
  if (has_key("workflows") && has_key("tags") && has_key("ctk_versions")) return Dialect::cccl;
  if (const Yaml* jobs = root.find("jobs"); jobs != nullptr && (jobs->is_map() || jobs->is_list())) {
    return jobs->is_map() ? Dialect::github : Dialect::azure;
  }
  if (has_key("stages") || has_key("extends") || has_key("steps") || has_key("parameters")) return Dialect::azure;
  if (any_node(root, [](const Yaml& node) { return node.find("if") != nullptr && node.find("then") != nullptr; })) {
    return Dialect::rattler;
  }
  if (has_key("strategy") || has_key("matrix")) return std::nullopt;
  if (any_node(root, [](const Yaml& node) { return !node.items.empty() && node.items[0].is_map(); })) {
    return Dialect::list;
  }
  if (has_line_selector(bytes)) return Dialect::conda;
  return std::nullopt;
}

}  // namespace

Dialect guess_dialect(const Reading& reading) {
  for (const auto& path : reading.source.paths) {
    if (const auto dialect = dialect_by_name(path, reading.files)) return *dialect;
  }
  for (const auto& path : reading.source.paths) {
    if (const auto dialect = dialect_by_content(path, reading.bytes(path))) return *dialect;
  }
  throw InputError({reading.source.paths[0]},
                   "the file does not show which tool it is for; name the dialect (--from, or `dialect` in a spec): "
                   "github, azure, conda, rattler, feedstock, list or cccl");
}

}  // namespace weft::dialects
