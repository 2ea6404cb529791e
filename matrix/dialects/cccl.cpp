// NVIDIA CCCL's ci/matrix.yaml, by the rules of its build-workflow.py. A workflow is a list of small products.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "common/text.hpp"
#include "matrix/dialects/cccl_tables.hpp"
#include "matrix/dialects/reading.hpp"

namespace weft::dialects {
namespace {

constexpr size_t kMaxExclusionTests = 5'000'000;

Json as_list(const Json& value) { return value.is_array() ? value : Json::array({value}); }

bool lists(const Json& list, const Json& value) { return std::ranges::find(list, value) != list.end(); }

Json without(const Json& list, const Json& unwanted) {
  Json kept = Json::array();
  for (const Json& item : list) {
    if (!lists(unwanted, item)) kept.push_back(item);
  }
  return kept;
}

/// Each list but `jobs` and `environment` multiplies, the first one slowest.
std::vector<Json> multiplied(const Json& entry, const Place& place, Reading& reading) {
  for (const auto& tag : entry.items()) {
    if (!tag.value().is_array() || tag.key() == "jobs" || tag.key() == "environment") continue;
    std::vector<Json> rows;
    Json row = entry;
    for (const Json& value : tag.value()) {
      row[tag.key()] = value;
      reading.charge(size_of(row), place);
      std::ranges::move(multiplied(row, place, reading), std::back_inserter(rows));
    }
    return rows;
  }
  return std::vector<Json>(1, entry);
}

/// False where nothing is left of the row. An exclusion that names some of its jobs removes only those.
bool survives(Json& row, const Json& exclusion) {
  Json remainders = Json::object();
  for (const auto& tag : exclusion.items()) {
    if (!row.contains(tag.key())) return true;
    const Json values = as_list(row[tag.key()]);
    const Json left = without(values, as_list(tag.value()));
    if (left.size() == values.size()) return true;
    if (!left.empty()) remainders[tag.key()] = left;
  }
  row.update(remainders);
  return !remainders.empty();
}

// Those that say most come first, and the rest by name.
Json with_tags_in_order(const Json& row) {
  std::vector<std::string> names{"project", "jobs", "cudacxx", "cxx", "ctk", "gpu", "std", "sm", "cpu"};
  const auto leading = static_cast<std::ptrdiff_t>(names.size());
  for (const auto& tag : row.items()) {
    if (!has(names, tag.key())) names.push_back(tag.key());
  }
  std::sort(names.begin() + leading, names.end());
  Json ordered = Json::object();
  for (const auto& name : names) {
    if (row.contains(name)) append_member(ordered, name, row[name]);
  }
  return ordered;
}

class CcclWorkflow {
 public:
  CcclWorkflow(const Yaml& root, Reading& reading) : tables_(root), reading_(reading) {
    const Yaml* excluded = tables_.table("workflows").find("exclude");
    for (size_t i = 0; excluded != nullptr && i < excluded->items.size(); ++i) {
      const Yaml& entry = excluded->items[i];
      for (Json& row : multiplied(tables_.read_entry(entry), entry.place, reading)) {
        tables_.resolve_aliases(row, entry.place);
        exclusions_.push_back(std::move(row));
      }
    }
  }

  void add_rows() {
    const Yaml& workflow = pick();
    for (const Yaml& entry : workflow.items) {
      for (Json& row : multiplied(tables_.with_defaults(entry), entry.place, reading_)) {
        tables_.resolve_aliases(row, entry.place);
        tables_.derive(row, entry.place);
        for (Json& whole : multiplied(row, entry.place, reading_)) add_unless_excluded(whole, entry.place);
      }
    }
    if (reading_.result.records.empty())
      throw InputError(workflow.place, "the workflow has no rows; add an entry, or name another `path`");
  }

 private:
  const Yaml& pick() {
    const Yaml& workflows = tables_.table("workflows");
    std::string_view name = reading_.source.path;
    for (const std::string_view prefix : {".", "workflows."}) {
      if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    const Yaml* workflow = name == "exclude" ? nullptr : workflows.find(name);
    if (workflow == nullptr) {
      std::vector<std::string> paths;
      for (const auto& entry : workflows.entries) {
        if (entry.key != "exclude") paths.push_back("workflows." + entry.key);
      }
      throw InputError(workflows.place,
                       fmt::format("{}; {}", name.empty() ? "name a `path`" : "there is no workflow " + quote(name),
                                   suggest(reading_.source.path, paths)));
    }
    const Yaml* replacement = workflows.find("override");
    if (!name.starts_with("pull_request") || replacement == nullptr || replacement->items.empty()) return *workflow;
    reading_.warn(replacement->place,
                  fmt::format("`override` takes the place of {}; empty it before you merge", quote(name)));
    return *replacement;
  }

  void add_unless_excluded(Json& row, const Place& place) {
    exclusion_tests_ += exclusions_.size();
    if (exclusion_tests_ > kMaxExclusionTests)
      throw InputError(place, "`exclude` is too long for this many rows; split the matrix");
    if (std::ranges::all_of(exclusions_, [&](const Json& exclusion) { return survives(row, exclusion); }))
      reading_.add({{}, with_tags_in_order(row), place});
  }

  cccl::Tables tables_;
  Reading& reading_;
  std::vector<Json> exclusions_;
  size_t exclusion_tests_ = 0;
};

}  // namespace

void read_cccl(Reading& reading) {
  const Source& source = reading.source;
  if (source.paths.size() > 1) throw InputError(source.place, "the cccl dialect reads one file; name one");
  const Yaml root = parse_yaml(reading.bytes(source.paths[0]), source.paths[0], {.duplicate_keys = true});
  CcclWorkflow(root, reading).add_rows();
}

}  // namespace weft::dialects
