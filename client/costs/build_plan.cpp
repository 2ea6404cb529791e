#include <algorithm>
#include <fstream>

#include "client/costs/cost_files.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

// make runs a command in its target's folder, which lies below the top of the build.
constexpr int kLevelsSearched = 6;

// Counts lines such as "build k.cu.o: CUDA_COMPILER ../k.cu || order".
void count_ninja_rules(const fs::path& file, reports::BuildPlan& plan) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    const size_t colon = line.find(": ");
    if (!line.starts_with("build ") || colon == std::string::npos) continue;
    const auto words = split(trim(std::string_view(line).substr(colon + 2, line.find(" |", colon) - colon - 2)), ' ');
    if (words.size() < 2 || words[0] == "phony" || words[0].find("_SCAN_") != std::string::npos) continue;
    if (words[0].starts_with("CUSTOM_COMMAND") || !is_source_file(words.back())) continue;
    ++plan.compiles;
    if (words.back().ends_with(".cu") || words[0].starts_with("CUDA_COMPILER")) ++plan.cuda_compiles;
  }
}

void count_compile_commands(const fs::path& file, reports::BuildPlan& plan) {
  try {
    const Json commands = parse_json(read_file(file, 256 << 20), file.string(), JsonValues::any);
    for (const auto& command : commands) {
      ++plan.compiles;
      if (command.at("file").get<std::string>().ends_with(".cu")) ++plan.cuda_compiles;
    }
  } catch (const std::exception&) {
    plan = {};  // the advice then says that it does not know how much was left
  }
}

}  // namespace

reports::BuildPlan read_build_plan(const std::set<std::string>& folders) {
  std::set<fs::path> files;
  for (const auto& start : folders) {
    fs::path folder = start;
    std::error_code error;
    for (int level = 0; level < kLevelsSearched; ++level, folder = folder.parent_path()) {
      // A plan further up is this build's only where CMake made both.
      if (level > 0 && !fs::exists(folder / "CMakeCache.txt", error)) continue;
      const fs::path file =
          folder / (fs::exists(folder / "build.ninja", error) ? "build.ninja" : "compile_commands.json");
      if (!fs::is_regular_file(file, error)) continue;
      files.insert(file);
      break;
    }
  }
  reports::BuildPlan plan;
  for (const auto& file : files)
    file.extension() == ".ninja" ? count_ninja_rules(file, plan) : count_compile_commands(file, plan);
  return plan;
}

}  // namespace weft::client
