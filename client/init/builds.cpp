// Specs for a repository that has a build system, a list of rows, or nothing that weft knows.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "client/init/starter.hpp"
#include "common/text.hpp"

namespace weft::client::init {
namespace {

struct BuildSystem {
  const char* file;
  const char* build_types;  // the values of the axis build-type; null for none
  const char* script;
};

constexpr std::array<BuildSystem, 6> kBuildSystems{{
    {"CMakeLists.txt", "Debug, Release", R"(type=${MATRIX_BUILD_TYPE:-Release}
cmake -S . -B "$WEFT_JOB_DIR" -DCMAKE_BUILD_TYPE="$type"
cmake --build "$WEFT_JOB_DIR" --config "$type" --parallel "$WEFT_CPUS"
ctest --test-dir "$WEFT_JOB_DIR" --build-config "$type" --output-on-failure)"},
    {"meson.build", "debug, release", R"(meson setup "$WEFT_JOB_DIR" --buildtype "${MATRIX_BUILD_TYPE:-release}"
meson compile -C "$WEFT_JOB_DIR" -j "$WEFT_CPUS"
meson test -C "$WEFT_JOB_DIR" --print-errorlogs)"},
    {"Cargo.toml", "dev, release",
     R"(cargo test --profile "${MATRIX_BUILD_TYPE:-release}" --target-dir "$WEFT_JOB_DIR" --jobs "$WEFT_CPUS")"},
    {"pyproject.toml", nullptr, R"(python3 -m pip wheel --no-deps --wheel-dir "$WEFT_JOB_DIR" .)"},
    {"setup.py", nullptr, R"(python3 -m pip wheel --no-deps --wheel-dir "$WEFT_JOB_DIR" .)"},
    {"Makefile", nullptr, R"(make -j "$WEFT_CPUS")"},
}};

constexpr const char* kSampleScript = "# Replace this with your build.\nenv | grep ^MATRIX_ || true";

struct ToolLogs {
  const char* word;  // in a script that runs the tool
  const char* file;  // in a repository that is built with it
  const char* logs;
};

constexpr std::array<ToolLogs, 5> kToolLogs{{
    {"cmake", "CMakeLists.txt", "{CMakeConfigureLog.yaml,CMakeError.log,CMakeOutput.log,LastTest.log}"},
    {"meson", "meson.build", "meson-logs/*.txt"},
    {"configure", "configure.ac", "config.log"},
    {"rattler-build", nullptr, "work/{conda_build.log,conda_build.sh,build_env.sh}"},
    {"conda build", nullptr, "work/{conda_build.sh,build_env_setup.sh}"},
}};

const BuildSystem* build_system_of(const fs::path& root) {
  const auto found = std::ranges::find_if(
      kBuildSystems, [&](const BuildSystem& system) { return first_existing(root, {system.file}).has_value(); });
  return found == kBuildSystems.end() ? nullptr : &*found;
}

void add_list_paths(const Yaml& node, const std::string& path, std::vector<std::string>& paths) {
  if (!node.items.empty()) paths.push_back(path);
  for (const auto& entry : node.entries)
    add_list_paths(entry.value, path.empty() ? entry.key : path + "." + entry.key, paths);
}

}  // namespace

std::vector<std::string> logs_to_keep(std::string_view scripts, const fs::path& root) {
  const std::string text = lower(scripts);
  std::vector<std::string> globs;
  for (const ToolLogs& tool : kToolLogs) {
    if (text.find(tool.word) != std::string::npos || (tool.file != nullptr && first_existing(root, {tool.file})))
      globs.push_back(fmt::format("$WEFT_JOB_DIR/**/{}", tool.logs));
  }
  return globs;
}

std::optional<Starter> from_build(const fs::path& root) {
  const BuildSystem* system = build_system_of(root);
  const char* types = system == nullptr ? "debug, release" : system->build_types;
  Starter starter{system == nullptr ? "no build that weft knows" : system->file, "  build:\n"};
  if (types != nullptr) starter.tasks += fmt::format("    matrix:\n      build-type: [{}]\n", types);
  const std::string script = system != nullptr ? system->script : kSampleScript;
  starter.tasks += yaml_list("keep", logs_to_keep(script, root)) + yaml_run(script, "    ");
  if (system == nullptr) starter.notes.emplace_back("put your build in `run`, which only prints each job's values");
  return starter;
}

std::optional<Starter> from_list(const fs::path& root) {
  const auto file =
      first_existing(root, {"ci/test-matrix.yml", "ci/test-matrix.yaml", "test-matrix.yml", "test-matrix.yaml"});
  if (!file) return std::nullopt;
  std::vector<std::string> paths;
  add_list_paths(parse_yaml(read_file(root / *file), *file), "", paths);
  if (paths.empty()) return std::nullopt;

  Starter starter{*file, "", {"each task fails until you write its `run`, since a list names no command"}};
  const auto is_other_tier = [](const std::string& path) { return !path.ends_with("pull-request"); };
  if (!std::ranges::all_of(paths, is_other_tier) && std::erase_if(paths, is_other_tier) > 0) {
    starter.notes.emplace_back("only the pull-request lists have a task");
  }
  for (const auto& path : paths) {
    starter.tasks += fmt::format("  {}:\n    matrix:\n      from: {{file: {}, dialect: list, path: {}}}\n{}",
                                 yaml_scalar(task_name(path)), *file, yaml_scalar(path),
                                 yaml_run(failing_script(*file + " has values, and names no command"), "    "));
  }
  return starter;
}

}  // namespace weft::client::init
