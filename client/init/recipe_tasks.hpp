#pragma once

#include <string>

#include "client/init/recipe_jobs.hpp"

namespace weft::client::init {

struct Recipe {
  std::string path;  ///< of recipe.yaml, or of the folder with meta.yaml
  bool is_for_rattler_build = false;
  bool has_yum_requirements = false;
};

/// The task as it stands under `tasks:`.
std::string recipe_task_yaml(const RecipeTask& task, const Recipe& recipe, const fs::path& root);

/// The first of the runner labels that a feedstock's config asks for, else "".
std::string pool_of(const Rendering& rendering);

}  // namespace weft::client::init
