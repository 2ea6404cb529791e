// A task for each output of a conda recipe, over the keys that this output uses. conda-smithy splits jobs only by keys
// that all outputs use.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/init/render.hpp"
#include "client/init/starter.hpp"
#include "common/text.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/dialects/variants.hpp"

namespace weft::client::init {
namespace {

// Never from the source folder, whose `output` has the packages that were built by hand.
constexpr const char* kPackagesKept = "    artifacts: $WEFT_JOB_DIR/output/*/*.{conda,tar.bz2}\n";

using Names = std::set<std::string>;

/// One call of rattler-build: a feedstock's job, or a recipe by itself.
struct Rendering {
  Values heading;           // config, target_platform and build_platform; empty without a feedstock
  dialects::Source source;  // its variant files
  std::vector<RenderedOutput> outputs;
};

std::string value_in(const Values& values, const std::string& key) {
  const std::string* value = find_value(values, key);
  return value == nullptr ? "" : *value;
}

std::string as_key(const std::string& name) {
  return dialects::replace_all(dialects::replace_all(name, "-", "_"), ".", "_");
}

/// The jobs of one output.
class OutputTask {
 public:
  OutputTask(std::string name, const std::vector<Rendering>& renderings, const fs::path& root)
      : name_(std::move(name)), root_(root) {
    for (const auto& rendering : renderings) find_axes(rendering);
    for (const auto& rendering : renderings) add_zip_partners(rendering);
    for (const auto& rendering : renderings) add_rows(rendering);
  }

  const std::string& name() const { return name_; }

  std::string yaml(const std::vector<OutputTask>& all, const std::string& command) const {
    std::string text = fmt::format("  {}:\n{}", yaml_scalar(task_name(name_)), matrix_yaml());
    std::vector<std::string> needs;
    for (const auto& other : all) {
      if (&other == this || !references_.contains(other.name_)) continue;
      const std::string needed = yaml_scalar(task_name(other.name_));
      needs.push_back(always_finds(other) ? needed : fmt::format("{{task: {}, optional: true}}", needed));
    }
    if (!needs.empty()) text += fmt::format("    needs: [{}]\n", join(needs, ", "));
    if (find_value(rows_[0], "config") != nullptr) text += "    share: ${{ matrix.config }}\n";

    std::string script = "mkdir -p \"$WEFT_JOB_DIR/output\"\n";
    if (!needs.empty()) {
      script +=
          "for built in \"$WEFT_INPUTS\"/*/output; do\n  if [ -d \"$built\" ]; then cp -R \"$built\" "
          "\"$WEFT_JOB_DIR\"; fi\ndone\n";
    }
    script += fmt::format("{} \\\n  --skip-existing local --up-to {}", command, task_name(name_));
    for (const auto& key : keys_) {
      script +=
          fmt::format(" \\\n  ${{{1}:+--variant \"{0}=${1}\"}}", as_key(task_name(key)), variable_name("MATRIX", key));
    }
    return text + kPackagesKept + yaml_run(script, "    ");
  }

 private:
  // An exact pin on another output is a key too, and follows from the real ones.
  void find_axes(const Rendering& rendering) {
    Names pins;
    for (const auto& output : rendering.outputs) pins.insert(as_key(output.name));
    std::map<std::string, Names> values;
    for (const auto& output : rendering.outputs) {
      if (output.name != name_) continue;
      references_.insert(output.references.begin(), output.references.end());
      for (const auto& [key, value] : output.variant) values[key].insert(value);
    }
    for (const auto& [key, taken] : values) {
      if (taken.size() > 1 && !pins.contains(as_key(key))) keys_.insert(key);
    }
  }

  // rattler-build refuses a value for one key of a zip group without the others.
  void add_zip_partners(const Rendering& rendering) {
    for (const auto& path : rendering.source.paths) {
      const Yaml file = parse_yaml(read_file(root_ / path), path, {.duplicate_keys = true});
      const Yaml* groups = file.find("zip_keys");
      if (groups == nullptr) continue;
      for (const auto& group : dialects::read_zip_keys(*groups)) {
        if (std::ranges::none_of(group.names, [&](const auto& key) { return keys_.contains(as_key(key)); })) continue;
        for (const auto& key : group.names) keys_.insert(as_key(key));
      }
    }
  }

  void add_rows(const Rendering& rendering) {
    std::vector<dialects::Record> variants;
    if (!keys_.empty()) {
      dialects::Source source = rendering.source;
      source.keys.assign(keys_.begin(), keys_.end());
      variants = expand_in(root_, source).records;
    }
    for (const auto& output : rendering.outputs) {
      if (output.name != name_) continue;
      const auto fitting =
          std::ranges::find_if(variants, [&](const auto& variant) { return agree(flatten(variant), output.variant); });
      const Values complete = fitting == variants.end() ? output.variant : flatten(*fitting);
      Values row = rendering.heading;
      for (const auto& key : keys_) row.emplace_back(key, value_in(complete, key));
      if (std::ranges::find(rows_, row) == rows_.end()) rows_.push_back(std::move(row));
    }
  }

  static bool agree(const Values& left, const Values& right) {
    return std::ranges::all_of(left, [&](const auto& entry) {
      const std::string* other = find_value(right, entry.first);
      return other == nullptr || lower(*other) == lower(entry.second);
    });
  }

  bool always_finds(const OutputTask& other) const {
    return std::ranges::all_of(rows_, [&](const Values& row) {
      return std::ranges::any_of(other.rows_, [&](const Values& theirs) { return agree(row, theirs); });
    });
  }

  std::string matrix_yaml() const {
    if (rows_[0].empty()) return "";
    std::string text = "    matrix:\n      add:\n";
    for (const auto& row : rows_) {
      std::vector<std::string> cells;
      cells.reserve(row.size());
      for (const auto& [key, value] : row) cells.push_back(yaml_scalar(key) + ": " + yaml_scalar(value));
      text += fmt::format("        - {{{}}}\n", join(cells, ", "));
    }
    return text;
  }

  std::string name_;
  fs::path root_;
  Names keys_;
  Names references_;
  std::vector<Values> rows_;
};

std::string output_tasks(const std::vector<Rendering>& renderings, const std::string& command, const fs::path& root) {
  std::vector<OutputTask> tasks;
  for (const auto& rendering : renderings) {
    for (const auto& output : rendering.outputs) {
      if (std::ranges::count(tasks, output.name, &OutputTask::name) == 0)
        tasks.emplace_back(output.name, renderings, root);
    }
  }
  if (tasks.empty()) throw InputError("the recipe skips every output; check its `skip`");
  std::string text;
  for (const auto& task : tasks) text += task.yaml(tasks, command);
  return text;
}

std::optional<std::string> find_recipe(const fs::path& root, const std::string& name) {
  return first_existing(root,
                        {"recipe/" + name, "conda.recipe/" + name, "conda-recipe/" + name, "conda/" + name, name});
}

// The recipe's own variant files, which rattler-build reads unasked, and then `more`.
dialects::Source variant_files(const fs::path& root, const std::string& recipe, const std::vector<std::string>& more) {
  dialects::Source source{.dialect = dialects::Dialect::rattler};
  for (const char* name : {"conda_build_config.yaml", "variants.yaml"}) {
    if (const auto path = first_existing(root, {dialects::beside(recipe, name)})) source.paths.push_back(*path);
  }
  source.paths.insert(source.paths.end(), more.begin(), more.end());
  return source;
}

std::string whole_recipe_task(const std::string& matrix, const std::string& command) {
  return "  build:\n" + matrix + kPackagesKept + yaml_run(command, "    ");
}

constexpr const char* kRattlerCommand = R"(rattler-build build --recipe {} --output-dir "$WEFT_JOB_DIR/output")";
constexpr const char* kCondaCommand = R"(conda build {} --output-folder "$WEFT_JOB_DIR/output")";
constexpr const char* kNoRattlerBuild =
    "with rattler-build installed, `weft init --force` splits the jobs by output and by its own keys";

}  // namespace

std::optional<Starter> from_feedstock(const fs::path& root) {
  if (!first_existing(root, {".ci_support"})) return std::nullopt;
  Starter starter{".ci_support",
                  "",
                  {"give the tasks a pool for each platform, such as `pool: ${{ matrix.build_platform }}`, "
                   "or run only this machine's with `--where target_platform=...`"}};
  const std::string whole_jobs = "    matrix:\n      from: .ci_support\n";
  const std::string config = " \\\n  -m \".ci_support/$MATRIX_CONFIG.yaml\"";
  const auto recipe = find_recipe(root, "recipe.yaml");
  if (!recipe) {
    starter.tasks = whole_recipe_task(whole_jobs, fmt::format(kCondaCommand, "recipe") + config);
    return starter;
  }

  const std::string command =
      fmt::format(kRattlerCommand, *recipe) + config + " --target-platform \"$MATRIX_TARGET_PLATFORM\"";
  std::vector<Rendering> renderings;
  for (const auto& job : expand_in(root, {.paths = {".ci_support"}, .keys = {"config"}}).records) {
    const std::string file = ".ci_support/" + value_in(job.heading, "config") + ".yaml";
    const std::string target = value_in(job.heading, "target_platform");
    auto outputs = render_recipe(root, {"--recipe", *recipe, "-m", file, "--target-platform", target,
                                        "--build-platform", value_in(job.heading, "build_platform")});
    if (!outputs) {
      starter.tasks = whole_recipe_task(whole_jobs, command);
      starter.notes.emplace_back(kNoRattlerBuild);
      return starter;
    }
    renderings.push_back({job.heading, variant_files(root, *recipe, {file}), std::move(*outputs)});
    renderings.back().source.platforms = {target};
  }
  starter.found += " and " + *recipe;
  starter.tasks = output_tasks(renderings, command, root);
  starter.notes.emplace_back("after a rerender, `weft init --force` lists the rows anew");
  return starter;
}

std::optional<Starter> from_recipe(const fs::path& root) {
  if (const auto recipe = find_recipe(root, "recipe.yaml")) {
    const std::string command = fmt::format(kRattlerCommand, *recipe);
    auto outputs = render_recipe(root, {"--recipe", *recipe});
    if (!outputs) return Starter{*recipe, whole_recipe_task("", command), {kNoRattlerBuild}};
    return Starter{*recipe, output_tasks({{{}, variant_files(root, *recipe, {}), std::move(*outputs)}}, command, root)};
  }
  const auto recipe = find_recipe(root, "meta.yaml");
  if (!recipe) return std::nullopt;
  return Starter{*recipe, whole_recipe_task("", fmt::format(kCondaCommand, dialects::beside(*recipe, ".")))};
}

}  // namespace weft::client::init
