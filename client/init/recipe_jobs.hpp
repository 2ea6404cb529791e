#pragma once

#include <set>
#include <string>
#include <vector>

#include "client/init/render.hpp"
#include "matrix/dialects/source.hpp"

/// Splits a conda recipe into jobs. conda-smithy splits only by keys that all outputs use; here each output has its
/// own.
namespace weft::client::init {

/// One call of the build tool: a feedstock's job, or a recipe by itself.
struct Rendering {
  Values heading;           ///< config, target_platform and build_platform; empty without a feedstock
  Values settings;          ///< the keys that have one value in the config
  dialects::Source source;  ///< its variant files
  std::vector<RenderedOutput> outputs;
};

struct RecipeJob {
  const Rendering* rendering;
  Values variant;  ///< for each key that splits the task
};

struct RecipeNeed {
  std::string output;
  std::vector<std::string> keys;  ///< those that split both
  bool is_optional = false;
};

struct RecipeTask {
  std::string output;  ///< empty for the whole recipe
  std::set<std::string> keys;
  std::vector<RecipeJob> jobs;
  std::vector<RecipeNeed> needs;  ///< all that it depends on, however indirectly
};

/// One task with a job for each rendering.
RecipeTask whole_recipe(const std::vector<Rendering>& renderings);

/// A task for each output. It is the whole recipe where outputs inherit a staging build, which must run only once, or
/// where one is tested with another that it does not depend on. Throws InputError.
std::vector<RecipeTask> split_recipe(const std::vector<Rendering>& renderings, const fs::path& root);

/// A name as rattler-build has it in a variant.
std::string as_key(const std::string& name);

}  // namespace weft::client::init
