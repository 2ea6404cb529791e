// Specs for a conda recipe, by itself or in a conda-forge feedstock.
#include <fmt/format.h>

#include <algorithm>

#include "client/init/recipe_tasks.hpp"
#include "client/init/starter.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"

namespace weft::client::init {
namespace {

constexpr const char* kNoRattlerBuild =
    "with rattler-build installed, `weft init --force` splits the jobs by output and by its own keys";

std::optional<Recipe> find_recipe(const fs::path& root) {
  for (const std::string name : {"recipe.yaml", "meta.yaml"}) {
    const auto path =
        first_existing(root, {"recipe/" + name, "conda.recipe/" + name, "conda-recipe/" + name, "conda/" + name, name});
    if (path) return name == "recipe.yaml" ? Recipe{*path, true} : Recipe{dialects::beside(*path, ".")};
  }
  return std::nullopt;
}

// The recipe's own variant files, which rattler-build reads unasked.
dialects::Source variant_files(const fs::path& root, const Recipe& recipe) {
  dialects::Source source{.dialect = dialects::Dialect::rattler};
  for (const char* name : {"conda_build_config.yaml", "variants.yaml"}) {
    if (const auto path = first_existing(root, {dialects::beside(recipe.path, name)})) source.paths.push_back(*path);
  }
  return source;
}

// A config may ask for a runner by several labels, and name an image for each variant.
Values settings_of(const Yaml& config) {
  Values settings;
  for (const auto& entry : config.entries) {
    const bool takes_first = entry.key == "github_actions_labels" || entry.key == "docker_image";
    const Yaml* value = &entry.value;
    while (!value->items.empty() && (takes_first || value->items.size() == 1)) value = value->items.data();
    if (value->is_scalar() && entry.key != "target_platform") settings.emplace_back(entry.key, value->text);
  }
  return settings;
}

std::vector<Rendering> configs_of(const fs::path& root, const Recipe& recipe) {
  std::vector<Rendering> configs;
  for (const auto& job : expand_in(root, {.paths = {".ci_support"}, .keys = {"config"}}).records) {
    const std::string file = ".ci_support/" + *find_value(job.heading, "config") + ".yaml";
    Rendering config{job.heading, settings_of(parse_yaml(read_file(root / file), file)), variant_files(root, recipe)};
    config.source.paths.push_back(file);
    config.source.platforms = {*find_value(job.heading, "target_platform")};
    configs.push_back(std::move(config));
  }
  return configs;
}

// False where rattler-build is not installed.
bool render_outputs(const fs::path& root, const Recipe& recipe, Rendering& rendering) {
  std::vector<std::string> arguments{"--recipe", recipe.path};
  if (!rendering.heading.empty()) {
    arguments.insert(arguments.end(),
                     {"-m", rendering.source.paths.back(), "--target-platform", rendering.source.platforms[0],
                      "--build-platform", *find_value(rendering.heading, "build_platform")});
  }
  auto outputs = render_recipe(root, arguments);
  if (outputs) rendering.outputs = std::move(*outputs);
  return outputs.has_value();
}

void add_recipe_tasks(const fs::path& root, const Recipe& recipe, std::vector<Rendering>& renderings,
                      Starter& starter) {
  const auto render = [&](Rendering& rendering) { return render_outputs(root, recipe, rendering); };
  const bool is_rendered = recipe.is_for_rattler_build && std::ranges::all_of(renderings, render);
  for (const auto& task : is_rendered ? split_recipe(renderings, root) : std::vector{whole_recipe(renderings)})
    starter.tasks += recipe_task_yaml(task, recipe, root);
  if (recipe.is_for_rattler_build && !is_rendered) starter.notes.emplace_back(kNoRattlerBuild);
  if (!recipe.is_for_rattler_build)
    starter.notes.emplace_back("conda-build clears the environment, so only compiles behind `weft launch` use `cache`");
}

void add_feedstock_notes(const std::vector<Rendering>& configs, Starter& starter) {
  std::set<std::string> pools;
  std::set<std::string> without_pool;
  bool has_cross_build = false;
  for (const auto& config : configs) {
    const std::string& platform = *find_value(config.heading, "build_platform");
    if (!pool_of(config).empty()) pools.insert(pool_of(config));
    if (pool_of(config).empty() && platform != "linux-64") without_pool.insert(platform);
    has_cross_build = has_cross_build || platform != config.source.platforms[0];
  }
  if (!pools.empty()) {
    starter.notes.push_back(
        fmt::format("the runner labels are pools, so add {} to weftd.yml, or run with `--pool local`",
                    join({pools.begin(), pools.end()}, ", ")));
  }
  if (!without_pool.empty()) {
    starter.notes.push_back(
        fmt::format("the jobs for {} fail until they have a `pool`; `--where build_platform=linux-64` runs the others",
                    join({without_pool.begin(), without_pool.end()}, ", ")));
  }
  if (has_cross_build) starter.notes.emplace_back("cross builds run without their tests, and with no emulator");
  starter.notes.emplace_back("after a rerender, `weft init --force` lists the rows anew");
}

}  // namespace

std::optional<Starter> from_feedstock(const fs::path& root) {
  if (!first_existing(root, {".ci_support"})) return std::nullopt;
  Recipe recipe = find_recipe(root).value_or(Recipe{"recipe"});
  recipe.has_yum_requirements = first_existing(root, {"recipe/yum_requirements.txt"}).has_value();
  std::vector<Rendering> configs = configs_of(root, recipe);
  Starter starter{".ci_support and " + recipe.path};
  add_recipe_tasks(root, recipe, configs, starter);
  add_feedstock_notes(configs, starter);
  if (first_existing(root, {".gitignore"}) && dialects::has(split(read_file(root / ".gitignore"), '\n'), "*"))
    starter.notes.emplace_back("the feedstock's .gitignore hides new files, so commit with `git add -f weft.yml`");
  return starter;
}

std::optional<Starter> from_recipe(const fs::path& root) {
  const std::optional<Recipe> recipe = find_recipe(root);
  if (!recipe) return std::nullopt;
  std::vector<Rendering> alone{{.source = variant_files(root, *recipe)}};
  Starter starter{recipe->path};
  add_recipe_tasks(root, *recipe, alone, starter);
  return starter;
}

}  // namespace weft::client::init
