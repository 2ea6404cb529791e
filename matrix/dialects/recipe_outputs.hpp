#pragma once

#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/work.hpp"

namespace weft::dialects {

struct RecipeOutput {
  std::string name;
  Place place;
  /// False where a condition on it reads something that the variant does not give.
  bool is_surely_built = true;
};

/// The packages of a recipe.yaml or meta.yaml for one variant, as far as their names can be told without rendering it.
/// The platform is the variant's `target_platform` or `platform`. Throws InputError for a recipe.yaml that is no YAML.
std::vector<RecipeOutput> recipe_outputs(const std::string& path, const std::string& bytes, const Values& variant);

}  // namespace weft::dialects
