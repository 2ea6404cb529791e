#include "matrix/dialects/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "matrix/dialects/azure_template.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/expressions/expression.hpp"

namespace weft::dialects {
namespace {

struct DialectEntry {
  std::string_view name;
  void (*read)(Reading&);
  std::vector<std::string> options;
};

// In the order of Dialect.
const std::array<DialectEntry, 7>& dialect_table() {
  static const std::array<DialectEntry, 7> table{{
      {"github", read_github, {"job", "context"}},
      {"azure", read_azure, {"job", "context", "parameters", "reject"}},
      {"conda", read_conda, {"platform", "env"}},
      {"rattler", read_rattler, {"platform", "env"}},
      {"feedstock", read_feedstock, {"platform"}},
      {"list", read_list, {"path"}},
      {"cccl", read_cccl, {"path"}},
  }};
  return table;
}

void check_options(const Source& source, const DialectEntry& dialect) {
  const std::array<std::pair<std::string_view, bool>, 7> options{{{"job", !source.job.empty()},
                                                                  {"context", !source.context.empty()},
                                                                  {"parameters", source.parameters},
                                                                  {"reject", !source.reject.empty()},
                                                                  {"platform", !source.platforms.empty()},
                                                                  {"env", !source.env.empty()},
                                                                  {"path", !source.path.empty()}}};
  for (const auto& [name, given] : options) {
    if (!given || has(dialect.options, name)) continue;
    throw InputError(source.place, fmt::format("`{}` means nothing in the {} dialect, whose options are: {}", name,
                                               dialect.name, join(dialect.options, ", ")));
  }
}

void flatten_value(const std::string& name, const Json& value, Values& flat) {
  if (!value.is_structured()) {
    flat.emplace_back(name, expressions::to_text(value));
    return;
  }
  for (const auto& item : value.items()) flatten_value(name + "-" + item.key(), item.value(), flat);
}

}  // namespace

std::string_view to_string(Dialect dialect) { return dialect_table()[static_cast<size_t>(dialect)].name; }

Dialect parse_dialect(std::string_view name, const Place& place) {
  std::vector<std::string> names;
  for (const auto& entry : dialect_table()) {
    if (entry.name == name) return static_cast<Dialect>(names.size());
    names.emplace_back(entry.name);
  }
  throw InputError(place, fmt::format("unknown dialect {}; {}", quote(name), suggest(name, names)));
}

Expansion expand(const Source& source, const Files& files) {
  if (source.paths.empty()) throw InputError(source.place, "name a file to read the matrix from");
  Reading reading(source, files);
  reading.result.dialect = source.dialect ? *source.dialect : guess_dialect(reading);
  const DialectEntry& dialect = dialect_table()[static_cast<size_t>(reading.result.dialect)];
  check_options(source, dialect);
  dialect.read(reading);
  filter_records(reading);
  return std::move(reading.result);
}

Values flatten(const Record& record) {
  Values flat = record.heading;
  for (const auto& item : record.values.items()) {
    if (find_value(record.heading, item.key()) == nullptr) flatten_value(item.key(), item.value(), flat);
  }
  return flat;
}

Json to_json(const Expansion& expansion) {
  Json rows = Json::array();
  const Values* previous = nullptr;
  for (const auto& record : expansion.records) {
    if (record.heading.empty()) {
      rows.push_back(record.values);
    } else if (expansion.dialect == Dialect::azure) {
      rows.push_back(values_to_json(record.heading));
      rows.back()["variables"] = record.values;
    } else {
      if (previous == nullptr || *previous != record.heading) rows.push_back(values_to_json(record.heading));
      rows.back()["variants"].push_back(record.values);
    }
    previous = &record.heading;
  }
  return rows;
}

std::vector<std::string> related_paths(const std::string& path, const Files& files) {
  const auto file = files.find(path);
  if (file == files.end()) return {normal_path(path + "/.ci_support"), normal_path(path + "/../conda-forge.yml")};
  if (file_name(path) == "conda-forge.yml") return {beside(path, ".ci_support")};
  if (file_name(beside(path, ".")) == ".ci_support") return {beside(path, "../conda-forge.yml")};
  return azure::template_paths(path, file->second);
}

}  // namespace weft::dialects
