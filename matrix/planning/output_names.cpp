#include "matrix/planning/output_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/check_rules.hpp"
#include "common/text.hpp"
#include "matrix/dialects/recipe_outputs.hpp"
#include "matrix/dialects/source.hpp"

namespace weft::matrix {
namespace {

constexpr std::array kUsualRecipes{"recipe/recipe.yaml", "recipe/meta.yaml",         "recipe.yaml",
                                   "meta.yaml",          "conda.recipe/recipe.yaml", "conda.recipe/meta.yaml"};
// A recipe is read once for each job. Past this, the rest is left to the check after the build.
constexpr size_t kMostRecipeBytesRead = 8 << 20;

// A repository with a recipe may also build wheels, under other names.
bool builds_conda_packages(const Work& work) {
  std::string text = join(work.artifacts, " ");
  for (const Step& step : work.steps) text += step.run;
  return std::ranges::any_of(std::array{"conda", "rattler-build", "recipe", ".tar.bz2"},
                             [&](const char* word) { return text.find(word) != std::string::npos; });
}

/// Empty where it has none.
std::string recipe_of(const Task& task, const Work& work, const Submission& submission) {
  if (task.recipe == "false") return "";
  if (!task.recipe.empty()) {
    std::string path = dialects::normal_path(task.recipe);
    if (submission.files.contains(path)) return path;
    throw InputError(task.recipe_place, fmt::format("`recipe` names {}, which is no file; give the path of a "
                                                    "recipe.yaml or meta.yaml from the spec's folder",
                                                    quote(task.recipe)));
  }
  const auto* usual =
      std::ranges::find_if(kUsualRecipes, [&](const char* path) { return submission.files.contains(path); });
  return usual != kUsualRecipes.end() && builds_conda_packages(work) ? *usual : "";
}

// A glob for a file's name cannot be judged before its version is known.
bool is_for_files(const std::string& glob) { return glob.ends_with(".conda") || glob.ends_with(".tar.bz2"); }

}  // namespace

std::vector<std::string> recipes_of(const Yaml& document) {
  std::vector<const Yaml*> holders{document.find("defaults")};
  if (const Yaml* tasks = document.find("tasks")) {
    for (const YamlEntry& task : tasks->entries) holders.push_back(&task.value);
  }
  std::set<std::string> paths;
  for (const Yaml* holder : holders) {
    const Yaml* check = holder != nullptr ? holder->find("check") : nullptr;
    if (check == nullptr || check->find("names") == nullptr) continue;
    if (const Yaml* recipe = check->find("recipe")) {
      paths.insert(dialects::normal_path(recipe->text));
    } else {
      paths.insert(kUsualRecipes.begin(), kUsualRecipes.end());
    }
  }
  return {paths.begin(), paths.end()};
}

void check_output_names(Draft& draft, const Submission& submission) {
  size_t bytes_read = 0;
  std::set<std::string> doubted;
  for (size_t index = 0; index < draft.plan.jobs.size() && bytes_read < kMostRecipeBytesRead; ++index) {
    const PlannedJob& job = draft.plan.jobs[index];
    if (!job.work->check.contains("names")) continue;
    const std::string path = recipe_of(draft.task_of(index), *job.work, submission);
    if (path.empty()) continue;
    const Globs names = *check_rules_from_json(job.work->check).names;
    if (std::ranges::any_of(names, is_for_files)) continue;
    bytes_read += submission.files.at(path).size();
    for (const dialects::RecipeOutput& output : dialects::recipe_outputs(path, submission.files.at(path), job.matrix)) {
      if (is_listed_package(names, output.name, false)) continue;
      const std::string message = fmt::format(
          "{} {} build the package {}, which is not in its `names`; rename the package, or register the "
          "name where you publish and add it",
          job.name, output.is_surely_built ? "would" : "may", quote(output.name));
      if (output.is_surely_built) throw InputError(output.place, message);
      if (doubted.insert(output.name).second) draft.plan.warnings.push_back(to_string(output.place) + ": " + message);
    }
  }
}

}  // namespace weft::matrix
