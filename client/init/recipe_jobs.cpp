#include "client/init/recipe_jobs.hpp"

#include <algorithm>
#include <map>

#include "client/init/starter.hpp"
#include "common/text.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/dialects/variants.hpp"

namespace weft::client::init {
namespace {

using Names = std::set<std::string>;

bool agree(const Values& left, const Values& right) {
  return std::ranges::all_of(left, [&](const auto& entry) {
    const std::string* other = find_value(right, entry.first);
    return other == nullptr || lower(*other) == lower(entry.second);
  });
}

// An exact pin on another output is a key too, and follows from the real ones.
void add_keys(const Rendering& rendering, RecipeTask& task) {
  Names pins;
  for (const auto& output : rendering.outputs) pins.insert(as_key(output.name));
  std::map<std::string, Names> values;
  for (const auto& output : rendering.outputs) {
    if (output.name != task.output) continue;
    for (const auto& [key, value] : output.variant) values[key].insert(value);
  }
  for (const auto& [key, taken] : values) {
    if (taken.size() > 1 && !pins.contains(as_key(key))) task.keys.insert(key);
  }
}

// rattler-build refuses a value for one key of a zip group without the others.
void add_zip_partners(const Rendering& rendering, const fs::path& root, Names& keys) {
  for (const auto& path : rendering.source.paths) {
    const Yaml file = parse_yaml(read_file(root / path), path, {.duplicate_keys = true});
    const Yaml* groups = file.find("zip_keys");
    if (groups == nullptr) continue;
    for (const auto& group : dialects::read_zip_keys(*groups)) {
      if (std::ranges::none_of(group.names, [&](const auto& key) { return keys.contains(as_key(key)); })) continue;
      for (const auto& key : group.names) keys.insert(as_key(key));
    }
  }
}

void add_jobs(const Rendering& rendering, const fs::path& root, RecipeTask& task) {
  std::vector<dialects::Record> variants;
  if (!task.keys.empty()) {
    dialects::Source source = rendering.source;
    source.keys.assign(task.keys.begin(), task.keys.end());
    variants = expand_in(root, source).records;
  }
  std::set<Values> seen;
  for (const auto& output : rendering.outputs) {
    if (output.name != task.output) continue;
    const auto fitting =
        std::ranges::find_if(variants, [&](const auto& variant) { return agree(flatten(variant), output.variant); });
    const Values complete = fitting == variants.end() ? output.variant : flatten(*fitting);
    Values variant;
    for (const auto& key : task.keys) {
      const std::string* value = find_value(complete, key);
      variant.emplace_back(key, value == nullptr ? "" : *value);
    }
    if (seen.insert(variant).second) task.jobs.push_back({&rendering, variant});
  }
}

/// For each output: the others that it depends on, however indirectly.
std::map<std::string, Names> dependencies_of(const std::vector<const RenderedOutput*>& outputs) {
  std::map<std::string, Names> needed;
  for (const auto* output : outputs) needed[output->name].insert(output->references.begin(), output->references.end());
  for (auto& entry : needed) std::erase_if(entry.second, [&](const auto& name) { return !needed.contains(name); });
  for (const auto& [via, further] : needed) {
    for (auto& [name, names] : needed) {
      if (name != via && names.contains(via)) names.insert(further.begin(), further.end());
    }
  }
  return needed;
}

RecipeNeed need_of(const RecipeTask& task, const RecipeTask& other) {
  RecipeNeed need{other.output};
  std::ranges::set_intersection(task.keys, other.keys, std::back_inserter(need.keys));
  need.is_optional = !std::ranges::all_of(task.jobs, [&](const RecipeJob& job) {
    return std::ranges::any_of(other.jobs, [&](const RecipeJob& theirs) {
      return job.rendering == theirs.rendering && agree(job.variant, theirs.variant);
    });
  });
  return need;
}

}  // namespace

std::string as_key(const std::string& name) {
  return dialects::replace_all(dialects::replace_all(name, "-", "_"), ".", "_");
}

RecipeTask whole_recipe(const std::vector<Rendering>& renderings) {
  RecipeTask task;
  for (const auto& rendering : renderings) task.jobs.push_back({&rendering});
  return task;
}

std::vector<RecipeTask> split_recipe(const std::vector<Rendering>& renderings, const fs::path& root) {
  std::vector<const RenderedOutput*> outputs;
  for (const auto& rendering : renderings) {
    for (const auto& output : rendering.outputs) outputs.push_back(&output);
  }
  if (outputs.empty()) throw InputError("the recipe skips every output; check its `skip`");
  const std::map<std::string, Names> needed = dependencies_of(outputs);
  const auto cannot_stand_alone = [&](const RenderedOutput* output) {
    return output->is_staged || std::ranges::any_of(output->tested_with, [&](const std::string& name) {
             return name != output->name && needed.contains(name) && !needed.at(output->name).contains(name);
           });
  };
  if (std::ranges::any_of(outputs, cannot_stand_alone)) return {whole_recipe(renderings)};

  std::vector<RecipeTask> tasks;
  for (const auto* output : outputs) {
    if (std::ranges::count(tasks, output->name, &RecipeTask::output) > 0) continue;
    RecipeTask& task = tasks.emplace_back(RecipeTask{output->name});
    for (const auto& rendering : renderings) add_keys(rendering, task);
    for (const auto& rendering : renderings) add_zip_partners(rendering, root, task.keys);
    for (const auto& rendering : renderings) add_jobs(rendering, root, task);
  }
  for (RecipeTask& task : tasks) {
    for (const RecipeTask& other : tasks) {
      if (&other != &task && needed.at(task.output).contains(other.output)) task.needs.push_back(need_of(task, other));
    }
  }
  return tasks;
}

}  // namespace weft::client::init
