#include "matrix/dialects/cccl_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/units.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/expressions/expression.hpp"
#include "matrix/expressions/version.hpp"

namespace weft::dialects::cccl {
namespace {

constexpr size_t kMaxTags = 100;
constexpr size_t kMaxJobsOfRow = 1000;

// A number with a dot stays text, or Python 3.10 would be 3.1.
Json tag_value(const Yaml& node) {
  if (node.is_map()) throw InputError(node.place, "a tag holds a value or a list, never a map");
  if (node.is_list()) {
    Json list = Json::array();
    for (const Yaml& item : node.items) list.push_back(tag_value(item));
    return list;
  }
  const auto number = node.quoted ? std::nullopt : parse_integer(node.text);
  return number ? Json(*number) : Json(node.is_null() ? "" : node.text);
}

std::vector<std::string> texts_under(const Yaml& map, std::string_view key) {
  const Yaml* node = map.find(key);
  return node == nullptr || node->is_null() ? std::vector<std::string>() : node->as_texts(fmt::format("`{}`", key));
}

/// By its key, or else by its `alias`.
const YamlEntry& entry_named(const Yaml& table, const std::string& name, std::string_view what, const Place& place) {
  const auto exact = std::ranges::find(table.entries, name, &YamlEntry::key);
  if (exact != table.entries.end()) return *exact;
  std::vector<std::string> names;
  for (const auto& entry : table.entries) {
    const std::vector<std::string> aliases = texts_under(entry.value, "alias");
    if (has(aliases, name)) return entry;
    names.push_back(entry.key);
    names.insert(names.end(), aliases.begin(), aliases.end());
  }
  throw InputError(place, fmt::format("unknown {} {}; {}", what, quote(name), suggest(name, names)));
}

std::string tag_text(const Json& row, const char* tag) { return expressions::to_text(row.value(tag, Json())); }

}  // namespace

const Yaml& Tables::table(std::string_view name) const {
  const Yaml* found = root_.find(name);
  if (found != nullptr) return *found;
  throw InputError(root_.place, fmt::format("the file has no `{}`, which CCCL's matrix has; add it", name));
}

Json Tables::read_entry(const Yaml& entry) const {
  if (table("tags").entries.size() > kMaxTags)
    throw InputError(table("tags").place, fmt::format("there are more than {} tags; remove some", kMaxTags));
  Json row = Json::object();
  for (const auto& tag : entry.as_map("an entry of a workflow")) {
    entry_named(table("tags"), tag.key, "tag", tag.place);
    append_member(row, tag.key, tag_value(tag.value));
  }
  for (const auto& gpu : texts_under(entry, "gpu")) entry_named(table("gpus"), gpu, "GPU", entry.place);
  return row;
}

Json Tables::with_defaults(const Yaml& entry) const {
  Json row = read_entry(entry);
  for (const auto& tag : table("tags").entries) {
    if (row.contains(tag.key)) continue;
    const Yaml* required = tag.value.find("required");
    if (const Yaml* node = tag.value.find("default")) {
      const Json value = tag_value(*node);
      if (!value.empty() && expressions::is_truthy(value)) append_member(row, tag.key, value);
    } else if (required != nullptr && required->as_boolean("`required`")) {
      throw InputError(entry.place, fmt::format("this entry lacks the required tag {}; add it", quote(tag.key)));
    }
  }
  return row;
}

// gcc, gcc13, msvc2022 or nvhpc-prev. With no version it is the newest.
Tables::Compiler Tables::host_compiler(const std::string& text, const Place& place) const {
  const size_t cut = std::min(text.find_first_of("-0123456789"), text.size());
  const YamlEntry& family = entry_named(table("host_compilers"), text.substr(0, cut), "host compiler", place);
  const Yaml* versions = family.value.find("versions");
  if (versions == nullptr || versions->entries.empty())
    throw InputError(family.place, fmt::format("the compiler {} has no `versions`; add one", quote(family.key)));
  const auto is_older = [](const YamlEntry& a, const YamlEntry& b) {
    return expressions::compare_versions(a.key, b.key) < 0;
  };
  const std::string wanted = text.substr(text[cut] == '-' ? cut + 1 : cut);
  const YamlEntry& version = wanted.empty() ? *std::ranges::max_element(versions->entries, is_older)
                                            : entry_named(*versions, wanted, "version of " + family.key, place);
  return {family.key + version.key, &version.value};
}

void Tables::resolve_aliases(Json& row, const Place& place) const {
  if (row.contains("ctk")) row["ctk"] = entry_named(table("ctk_versions"), tag_text(row, "ctk"), "toolkit", place).key;
  if (row.contains("cxx")) row["cxx"] = host_compiler(tag_text(row, "cxx"), place).name;
}

// The device compiler's are those of the toolkit or of the host compiler.
Json Tables::supported_standards(const Json& row, const Place& place) const {
  std::vector<const Yaml*> parts;
  if (row.contains("ctk")) parts.push_back(table("ctk_versions").find(tag_text(row, "ctk")));
  if (row.contains("cxx")) parts.push_back(host_compiler(tag_text(row, "cxx"), place).facts);
  if (row.contains("project"))
    parts.push_back(&entry_named(table("projects"), tag_text(row, "project"), "project", place).value);
  Json standards = Json::array();
  for (const Yaml& standard : table("all_stds").items) {
    const auto supports = [&](const Yaml* part) { return has(texts_under(*part, "stds"), standard.text); };
    if (std::ranges::all_of(parts, supports)) standards.push_back(tag_value(standard));
  }
  if (standards.empty())
    throw InputError(place, "the toolkit, compiler and project share no standard in `stds`; name a `std`");
  std::sort(standards.begin(), standards.end());
  return standards;
}

void Tables::derive_jobs(Json& row, const Place& place) const {
  if (!row.contains("jobs") || !row["jobs"].is_array())
    throw InputError(place, "this entry needs a list of `jobs`, such as ['build']");
  std::vector<std::string> jobs;
  for (const Json& job : row["jobs"]) jobs.push_back(expressions::to_text(job));
  const auto check_size = [&] {
    if (jobs.size() <= kMaxJobsOfRow) return;
    throw InputError(place, fmt::format("this entry has more than {} jobs; split it", kMaxJobsOfRow));
  };
  for (size_t i = 0; i < jobs.size(); ++i) {
    check_size();
    for (auto& needed : texts_under(entry_named(table("jobs"), jobs[i], "job", place).value, "needs")) {
      if (!has(jobs, needed)) jobs.push_back(std::move(needed));
    }
  }
  const Yaml* map = entry_named(table("projects"), tag_text(row, "project"), "project", place).value.find("job_map");
  for (size_t i = 0; map != nullptr && i < map->entries.size(); ++i) {
    const auto general = std::ranges::find(jobs, map->entries[i].key);
    if (general == jobs.end()) continue;
    jobs.erase(general);
    for (auto& job : texts_under(*map, map->entries[i].key)) jobs.push_back(std::move(job));
    check_size();
  }
  row["jobs"] = jobs;
}

void Tables::derive(Json& row, const Place& place) const {
  if (row.contains("cudacxx")) {
    const auto& device = entry_named(table("device_compilers"), tag_text(row, "cudacxx"), "device compiler", place);
    if (device.key == "clang" && !tag_text(row, "cxx").starts_with("clang"))
      throw InputError(place, "`cudacxx: clang` needs clang as its `cxx`");
  }
  if (tag_text(row, "sm") == "gpu") {
    const YamlEntry& gpu = entry_named(table("gpus"), tag_text(row, "gpu"), "GPU", place);
    if (gpu.value.find("sm") == nullptr) throw InputError(gpu.place, "this GPU has no `sm`; add it");
    row["sm"] = tag_value(*gpu.value.find("sm"));
  }
  if (const std::string which = tag_text(row, "std"); has({"all", "min", "max", "minmax"}, which)) {
    Json standards = supported_standards(row, place);
    if (which == "minmax" && standards.size() > 2) standards = Json::array({standards.front(), standards.back()});
    if (which == "min") standards = Json::array({standards.front()});
    if (which == "max") standards = Json::array({standards.back()});
    row["std"] = standards;
  }
  derive_jobs(row, place);
}

}  // namespace weft::dialects::cccl
