#include "matrix/spec/spec.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "common/text.hpp"
#include "matrix/spec/matrix_reader.hpp"
#include "matrix/spec/names.hpp"
#include "matrix/spec/needs_reader.hpp"
#include "matrix/spec/task_reader.hpp"

namespace weft::matrix {
namespace {

void check_top_keys(const Yaml& root) {
  if (root.find("tasks") == nullptr && root.find("jobs") != nullptr) {
    throw InputError(root.find("jobs")->place,
                     "a spec has `tasks` where a workflow has `jobs`; rename it, or let `weft init` write a spec");
  }
  Yaml known{.kind = Yaml::Kind::map};
  for (const YamlEntry& entry : root.as_map("the spec")) {
    // Keys such as x-common are a home for anchors.
    if (!entry.key.starts_with("x-")) known.entries.push_back({entry.key, entry.place, {}});
  }
  known.check_keys("the spec", {"name", "params", "reject", "allow-empty", "checkout", "matrix", "defaults", "tasks"});
}

std::string read_spec_name(const Yaml& root, const std::string& file) {
  const Yaml* name = root.find("name");
  if (name == nullptr) return std::filesystem::path(file).stem().string();
  const std::string& text = name->as_text("`name`");
  if (trim(text).empty() || text.size() > 200 || display_text(text) != text || text.find("${{") != std::string::npos) {
    throw InputError(name->place,
                     fmt::format("`name` is {}; write one fixed line of up to 200 characters", quote(text)));
  }
  return text;
}

/// `event.title` then reads the same from GitHub's payload as from a flat event.
Json with_title(Json event) {
  const Json::json_pointer title("/pull_request/title");
  if (event.is_object() && !event.contains("title") && event.contains(title)) event["title"] = Json(event.at(title));
  return event;
}

void apply_rejections(const Yaml& reject, const Scope& scope, const Json& context) {
  constexpr std::string_view kForm = "`reject` must be a list of {if, because}, each with both keys";
  if (!reject.is_list() && !reject.is_null()) throw InputError(reject.place, std::string(kForm));
  std::vector<std::string> reasons;
  Place first;
  for (const Yaml& entry : reject.items) {
    entry.check_keys("an entry of `reject`", {"if", "because"});
    if (entry.entries.size() != 2) throw InputError(entry.place, std::string(kForm));
    const auto because = scope.text(*entry.find("because"), "`because`");
    if (!scope.condition(*entry.find("if"), "`if`").holds(context)) continue;
    if (reasons.empty()) first = entry.place;
    reasons.push_back(display_text(trim(because.render(context))));
  }
  if (!reasons.empty()) throw InputError(first, "these parameters are rejected: " + join(reasons, "; also: "));
}

std::vector<TaskSource> task_sources(const Yaml& root, const Yaml& defaults) {
  const Yaml* tasks = root.find("tasks");
  if (tasks == nullptr || tasks->as_map("`tasks`").empty()) {
    throw InputError(tasks != nullptr ? tasks->place : Place{root.place.file, 1, 1},
                     "the spec has no tasks; add one, such as `tasks: {build: {run: make}}`");
  }
  if (tasks->entries.size() > kMaxTasks) {
    throw InputError(tasks->place, fmt::format("the spec has {} tasks, and the limit is {}; let a matrix multiply them",
                                               tasks->entries.size(), kMaxTasks));
  }
  check_task_keys(defaults, "`defaults`");
  std::vector<TaskSource> sources;
  for (const YamlEntry& entry : tasks->entries) {
    check_name(entry.key, "a task", entry.place);
    check_task_keys(entry.value, "the task " + quote(entry.key));
    sources.push_back({entry, defaults});
  }
  return sources;
}

void read_checkout(const Yaml& node, Spec& spec) {
  node.check_keys("`checkout`", {"submodules", "history", "lfs"});
  const auto is_on = [&](const char* key) {
    const Yaml* value = node.find(key);
    return value != nullptr && value->as_boolean(fmt::format("`{}`", key));
  };
  for (Task& task : spec.tasks) {
    task.checkout = {.submodules = is_on("submodules"), .history = is_on("history"), .lfs = is_on("lfs")};
  }
}

size_t tree_bytes(const Yaml& node) {
  size_t bytes = sizeof(Field) + node.text.size();
  for (const Yaml& item : node.items) bytes += tree_bytes(item);
  for (const YamlEntry& entry : node.entries) bytes += tree_bytes(entry.value);
  return bytes;
}

void read_tasks(const Yaml& root, const Submission& submission, Scope scope, Allowance& allowance, Spec& spec) {
  const Yaml none;
  const Yaml& defaults = root.find("defaults") != nullptr ? *root.find("defaults") : none;
  const Yaml* shared = root.find("matrix") != nullptr ? root.find("matrix") : &none;
  const std::vector<TaskSource> sources = task_sources(root, defaults);
  const auto matrix_of = [&](const TaskSource& source) {
    const Yaml* own = source.find("matrix");
    return own != nullptr ? own : shared;
  };

  std::map<const Yaml*, TextSet> named_axes;
  for (const TaskSource& source : sources) {
    if (source.over() == nullptr) continue;
    for (std::string& name : source.over()->as_texts("`over`")) named_axes[matrix_of(source)].insert(std::move(name));
  }
  std::map<const Yaml*, std::shared_ptr<const Matrix>> matrices;
  std::vector<const Matrix*> all;
  const auto read_once = [&](const Yaml* node) {
    if (matrices.contains(node)) return;
    const MatrixInputs inputs{scope, spec.context, submission.files, named_axes[node], allowance};
    matrices[node] = std::make_shared<const Matrix>(read_matrix(*node, inputs));
    all.push_back(matrices[node].get());
  };
  read_once(shared);
  for (const TaskSource& source : sources) read_once(matrix_of(source));

  scope.matrices = &all;
  const size_t inherited_bytes = tree_bytes(defaults);
  for (const TaskSource& source : sources) {
    const auto& matrix = matrices[matrix_of(source)];
    allowance.spend_bytes(inherited_bytes, source.entry.place);
    allowance.spend_steps(matrix->derivations.size() + (defaults.entries.empty() ? 0 : all.size()), source.entry.place);
    spec.tasks.push_back(read_task(source, matrix, scope));
  }
  spec.needed_first = read_needs(sources, spec.tasks);
}

}  // namespace

Spec read_spec(const Submission& submission, Allowance& allowance) {
  const Yaml root = parse_yaml(submission.spec, submission.spec_name);
  check_top_keys(root);
  Spec spec;
  spec.name = read_spec_name(root, submission.spec_name);
  spec.place = {submission.spec_name, 1, 1};
  spec.params = read_params(root.find("params"), submission.params, spec.place);
  spec.context = {{"params", params_context(spec.params)}, {"event", with_title(submission.event)}};
  const Scope scope{submission.spec, &spec.params, &spec.warnings};
  if (const Yaml* reject = root.find("reject")) apply_rejections(*reject, scope, spec.context);
  if (const Yaml* allow = root.find("allow-empty")) {
    spec.allow_empty = scope.condition(*allow, "`allow-empty`").holds(spec.context);
  }
  read_tasks(root, submission, scope, allowance, spec);
  if (const Yaml* checkout = root.find("checkout")) read_checkout(*checkout, spec);
  return spec;
}

std::vector<const Yaml*> imports_of(const Yaml& document) {
  std::vector<const Yaml*> holders{&document, document.find("defaults")};
  if (const Yaml* tasks = document.find("tasks")) {
    for (const YamlEntry& task : tasks->entries) holders.push_back(&task.value);
  }
  std::vector<const Yaml*> imports;
  for (const Yaml* holder : holders) {
    const Yaml* matrix = holder != nullptr ? holder->find("matrix") : nullptr;
    if (matrix != nullptr && matrix->find("from") != nullptr) imports.push_back(matrix->find("from"));
  }
  return imports;
}

}  // namespace weft::matrix
