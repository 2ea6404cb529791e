// A conda-forge feedstock: each file that conda-smithy rendered into .ci_support is one job.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/text.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/dialects/variants.hpp"

namespace weft::dialects {
namespace {

std::vector<std::string> configs_in(const std::string& folder, const Files& files) {
  std::vector<std::string> paths;
  for (const auto& [path, bytes] : files) {
    if (path.ends_with(".yaml") && beside(path, ".") == folder) paths.push_back(path);
  }
  return paths;
}

// By the job's name, which is also their order.
std::map<std::string, std::string> config_paths(const Reading& reading) {
  std::map<std::string, std::string> configs;
  for (const auto& named : reading.source.paths) {
    std::vector<std::string> paths{named};
    if (file_name(named) == "conda-forge.yml") {
      paths = configs_in(beside(named, ".ci_support"), reading.files);
    } else if (!reading.files.contains(named)) {
      paths = configs_in(normal_path(named + "/.ci_support"), reading.files);
      if (paths.empty()) paths = configs_in(named, reading.files);
    }
    if (paths.empty()) {
      throw InputError(
          reading.source.place,
          fmt::format("{} is neither a file that was supplied nor a feedstock with .ci_support/*.yaml", quote(named)));
    }
    for (const auto& path : paths) {
      const std::string_view name = file_name(path);
      configs[std::string(name.substr(0, name.rfind('.')))] = path;
    }
  }
  return configs;
}

// Older renderings have the platform only in the name, and the oldest only its system.
std::string target_platform_of(const std::string& config, const Variants& file) {
  if (const VariantKey* key = file.find("target_platform")) return key->values[0].get<std::string>();
  const std::vector<std::string> words = split_at(config, "_");
  if (!has({"linux", "osx", "win", "emscripten"}, words[0])) {
    throw InputError(file.place,
                     "the file has no `target_platform`, so conda-smithy did not render it; use the conda dialect");
  }
  const bool has_machine =
      words.size() > 1 && has({"32", "aarch64", "arm64", "armv7l", "ppc64le", "s390x", "riscv64", "wasm32"}, words[1]);
  return words[0] + "-" + (has_machine ? words[1] : "64");
}

/// The cross builds that conda-forge.yml asks for.
class BuildPlatforms {
 public:
  explicit BuildPlatforms(Reading& reading) : reading_(reading) {}

  std::string of(const std::string& config_path, const std::string& target) {
    const std::string path = beside(config_path, "../conda-forge.yml");
    if (!settings_.contains(path)) settings_[path] = read(path);
    const Yaml* platforms = settings_[path].find("build_platform");
    const Yaml* platform = platforms == nullptr ? nullptr : platforms->find(replace_all(target, "-", "_"));
    return platform == nullptr ? target : replace_all(platform->as_text("a build platform"), "_", "-");
  }

 private:
  Yaml read(const std::string& path) {
    if (reading_.files.contains(path)) {
      Yaml settings = parse_yaml(reading_.bytes(path), path, {.duplicate_keys = true});
      reading_.charge(4 * size_of(as_typed(settings)), {path});
      return settings;
    }
    reading_.warn({path}, "the file is missing, so every job counts as built on its target platform");
    return {};
  }

  Reading& reading_;
  std::map<std::string, Yaml> settings_;
};

}  // namespace

void read_feedstock(Reading& reading) {
  const Source& source = reading.source;
  BuildPlatforms build_platforms(reading);
  std::vector<std::string> targets;
  for (const auto& [config, path] : config_paths(reading)) {
    const Yaml root = parse_yaml(reading.bytes(path), path);
    const Yaml* extended = root.find("extend_keys");
    const Variants file = read_conda_file(
        root, extended == nullptr ? std::vector<std::string>() : extended->as_texts("`extend_keys`"), reading);
    const std::string target = target_platform_of(config, file);
    if (!has(targets, target)) targets.push_back(target);
    if (!source.platforms.empty() && !has(source.platforms, target)) continue;
    const Values heading{
        {"config", config}, {"target_platform", target}, {"build_platform", build_platforms.of(path, target)}};
    add_product(axes_of(file), heading, root.place, reading);
  }
  for (const auto& platform : source.platforms) {
    if (has(targets, platform)) continue;
    throw InputError(source.place,
                     fmt::format("the feedstock has no job for {}; {}", quote(platform), suggest(platform, targets)));
  }
}

}  // namespace weft::dialects
