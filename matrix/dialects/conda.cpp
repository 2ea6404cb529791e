// conda_build_config.yaml, by the rules of conda_build/variants.py.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"
#include "matrix/dialects/variants.hpp"

namespace weft::dialects {
namespace {

bool makes_no_rows(std::string_view key) {
  static const std::vector<std::string> keys{
      "extend_keys", "pin_run_as_build", "ignore_version", "ignore_build_only_deps", "replacements", "zip_keys"};
  return has(keys, key);
}

std::vector<Json> conda_values(const YamlEntry& entry, Reading& reading) {
  std::vector<Json> values;
  if (!entry.value.text.empty()) values.emplace_back(entry.value.text);
  for (const auto& item : entry.value.items) {
    if (item.is_map()) {
      throw InputError(item.place, fmt::format("a value of {} is a map; for `if` and `then`, use the rattler dialect",
                                               quote(entry.key)));
    }
    if (item.is_list()) reading.warn(item.place, "conda-build takes only the first value of a list inside a list");
    values.emplace_back(item.items.empty() ? item.text : item.items[0].text);
  }
  return values;
}

void check_groups(const Variants& file, const Yaml& root) {
  std::set<std::string> zipped;
  for (const auto& group : file.groups) {
    for (const auto& name : group.names) {
      if (file.find(name) == nullptr) {
        const std::string_view fix = root.find(name) == nullptr ? "add it to this file" : "give both the same selector";
        throw InputError(group.place, fmt::format("`zip_keys` names {}, which has no values; {}", quote(name), fix));
      }
      if (!zipped.insert(name).second) {
        throw InputError(group.place, fmt::format("{} is twice in `zip_keys`; join its groups into one", quote(name)));
      }
    }
  }
  axes_of(file);
}

// python and numpy are what conda-build has when Python 3.12 runs it.
Variants built_in_variants(const std::string& platform) {
  const bool win = platform.starts_with("win-");
  const bool osx = platform.starts_with("osx-");
  Values values{{"target_platform", platform},
                {"python", "3.12"},
                {"numpy", "1.26"},
                {"perl", "5.26.2"},
                {"lua", "5"},
                {"r_base", win ? "3.4" : "3.5"},
                {"cpu_optimization_target", "nocona"},
                {"c_compiler", win   ? "vs2017"
                               : osx ? "clang"
                                     : "gcc"},
                {"cxx_compiler", win   ? "vs2017"
                                 : osx ? "clangxx"
                                       : "gxx"},
                {"fortran_compiler", "gfortran"}};
  if (win) values.emplace_back("vc", "14");
  Variants variants;
  for (const auto& [name, value] : values) variants.keys.push_back({name, {value}, {"conda-build's defaults"}});
  return variants;
}

bool lists(const VariantKey& key, const Json& value) {
  return std::ranges::find(key.values, value) != key.values.end();
}

// The members of the key's group that the file leaves out. Of several groups, one that it sets in full counts.
std::vector<std::string> unset_partners(const VariantKey& key, const Variants& file, const Variants& all) {
  std::vector<std::string> unset;
  for (const auto& group : all.groups) {
    if (!has(group.names, key.name)) continue;
    unset = group.names;
    std::erase_if(unset, [&](const std::string& name) { return file.find(name) != nullptr; });
    if (unset.empty()) break;
  }
  return unset;
}

// Part of a group replaces its values only at the same length; otherwise it must pick among them, and filters later.
void lay_over(const Variants& file, Variants& all) {
  for (const auto& key : file.keys) {
    const auto unset = unset_partners(key, file, all);
    const VariantKey* earlier = all.find(key.name);
    const auto differs = [&](const VariantKey* other) {
      return other != nullptr && other->values.size() != key.values.size();
    };
    if (!unset.empty() && earlier == nullptr) continue;
    const bool same_length =
        !differs(earlier) && std::ranges::none_of(unset, [&](const auto& name) { return differs(all.find(name)); });
    if (unset.empty() || same_length) {
      all.set(key);
      continue;
    }
    const auto stray = std::ranges::find_if(key.values, [&](const Json& value) { return !lists(*earlier, value); });
    if (stray == key.values.end()) continue;
    throw InputError(key.place,
                     fmt::format("{} is zipped with {}, and {} is not among its values at {}; set all these keys here",
                                 quote(key.name), display_text(join(unset, ", ")), quote(stray->get<std::string>()),
                                 weft::to_string(earlier->place)));
  }
}

// A filter that would leave nothing is ignored.
void narrow(VariantAxis& axis, size_t column, const VariantKey& key, Reading& reading) {
  const std::set<Json> wanted(key.values.begin(), key.values.end());
  const auto unlisted = [&](const std::vector<Json>& tuple) { return !wanted.contains(tuple[column]); };
  if (std::ranges::all_of(axis.tuples, unlisted)) return;
  if (const size_t dropped = std::erase_if(axis.tuples, unlisted); dropped > 0) {
    reading.warn(key.place, fmt::format("{} sets only part of its zip group, which drops {} of {}", quote(key.name),
                                        counted(dropped, "combination"), display_text(join(axis.names, ", "))));
  }
}

void narrow_to_latest(std::vector<VariantAxis>& axes, const std::vector<Variants>& files, Reading& reading) {
  std::set<std::string> seen;
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    for (const auto& key : file->keys) {
      if (!seen.insert(key.name).second) continue;
      for (auto& axis : axes) {
        const auto column = std::ranges::find(axis.names, key.name);
        if (column != axis.names.end()) narrow(axis, column - axis.names.begin(), key, reading);
      }
    }
  }
}

std::vector<Variants> read_conda_files(const std::string& platform, Reading& reading) {
  const auto scope = selectors::scope_for(selectors::Language::python, platform, reading.source.env);
  std::vector<Yaml> roots;
  std::vector<std::string> extend_keys;
  for (const auto& path : reading.source.paths) {
    roots.push_back(parse_yaml(select_lines(path, scope, reading), path, {.duplicate_keys = true}));
    reading.charge(4 * size_of(as_typed(roots.back())), {path});
    const Yaml* named = roots.back().find("extend_keys");
    if (named == nullptr || named->is_null()) continue;
    for (auto& key : named->as_texts("`extend_keys`")) extend_keys.push_back(std::move(key));
  }
  std::vector<Variants> files;
  files.reserve(roots.size());
  for (const auto& root : roots) files.push_back(read_conda_file(root, extend_keys, reading));
  return files;
}

void add_conda_platform(const std::string& platform, Reading& reading) {
  const std::vector<Variants> files = read_conda_files(platform, reading);
  Variants all;
  for (const auto& file : files) all.groups.insert(all.groups.end(), file.groups.begin(), file.groups.end());
  const Variants built_in = built_in_variants(platform);
  lay_over(built_in, all);
  for (const auto& file : files) lay_over(file, all);

  // A default shows only where it is asked for.
  const std::vector<std::string> asked = needed_names(reading.source);
  std::erase_if(all.keys, [&](const VariantKey& key) {
    if (key.place.line > 0) return false;
    if (key.name == "target_platform") return !needs_platform_key(reading.source);
    if (!has(asked, key.name)) return true;
    reading.warn(files.back().place,
                 fmt::format("no file sets {} on {}, so it has conda-build's default", quote(key.name), platform));
    return false;
  });
  std::vector<VariantAxis> axes = axes_of(all);
  narrow_to_latest(axes, files, reading);
  add_product(std::move(axes), {}, files.back().place, reading);
}

}  // namespace

Variants read_conda_file(const Yaml& root, const std::vector<std::string>& extend_keys, Reading& reading) {
  Variants file{{}, {}, root.place};
  for (const auto& entry : variant_entries(root)) {
    if (entry.key == "zip_keys") file.groups = read_zip_keys(entry.value);
    if (makes_no_rows(entry.key) || has(extend_keys, entry.key)) continue;
    std::vector<Json> values = conda_values(entry, reading);
    if (values.empty()) continue;
    if (entry.key.find('-') != std::string::npos) {
      throw InputError(entry.place,
                       fmt::format("conda-build refuses the `-` in the key {}; write `_`", quote(entry.key)));
    }
    file.keys.push_back({entry.key, std::move(values), entry.place});
  }
  check_groups(file, root);
  return file;
}

void read_conda(Reading& reading) {
  for (const auto& platform : platforms_of(reading.source)) add_conda_platform(platform, reading);
}

}  // namespace weft::dialects
