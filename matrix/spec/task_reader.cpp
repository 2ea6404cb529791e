#include "matrix/spec/task_reader.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <utility>

#include "common/check_rules.hpp"
#include "common/pieces.hpp"
#include "common/text.hpp"
#include "matrix/spec/names.hpp"
#include "matrix/spec/task_values.hpp"

namespace weft::matrix {
namespace {

constexpr size_t kMostWarnings = 50;

/// The variable that already carries the first expression of a script, else advice to make one.
std::string advice_for_pasted_text(const std::string& script, size_t open) {
  const std::string inside(trim(std::string_view(script).substr(open + 3, script.find("}}", open) - open - 3)));
  const std::vector<std::string> path = split(inside, '.');
  if (path.size() == 2 && (path[0] == "matrix" || path[0] == "params") &&
      inside.find_first_of(" |&=") == std::string::npos) {
    return fmt::format("write \"${}\"", variable_name(path[0] == "matrix" ? "MATRIX" : "PARAM", path[1]));
  }
  return "put the expression under `env` and read that variable; values already arrive as MATRIX_NAME and PARAM_NAME";
}

/// Where the first `${{` from `place` on is, since a script may be long.
Place place_of_expression(std::string_view spec, const Place& place) {
  const std::string text = decode_text_file(spec);
  int number = 0;
  for (const std::string_view line : pieces(text, '\n')) {
    ++number;
    if (number < place.line) continue;
    const size_t open = line.find("${{", number == place.line ? place.column - 1 : 0);
    if (open != std::string::npos) return {place.file, number, static_cast<int>(open) + 1};
  }
  return place;
}

std::string read_script(const Yaml& node, std::string_view key, std::string_view spec) {
  if (node.is_list()) {
    throw InputError(node.place,
                     fmt::format("`{0}` is a list; write one script, with `{0}: |` for several lines", key));
  }
  const std::string& script = typed_text(node, fmt::format("`{}`", key));
  if (trim(script).empty()) throw InputError(node.place, fmt::format("`{}` is empty; write a command", key));
  if (const size_t open = script.find("${{"); open != std::string::npos) {
    throw InputError(place_of_expression(spec, node.place),
                     fmt::format("`{}` never has text pasted into it, so it cannot hold ${{{{ }}}}; {}", key,
                                 advice_for_pasted_text(script, open)));
  }
  return script;
}

void take_named_axes(const Yaml& over, Task& task) {
  const Matrix& matrix = *task.matrix;
  const std::vector<std::string> names = over.as_texts("`over`");
  for (size_t i = 0; i < names.size(); ++i) {
    const Place& place = over.is_list() ? over.items[i].place : over.place;
    const auto column = matrix.find(names[i]);
    if (!column) {
      throw InputError(place, fmt::format("unknown axis {} in `over`; {}", quote(names[i]),
                                          matrix.columns.empty() ? "declare it under `matrix`"
                                                                 : suggest(names[i], matrix.names(false))));
    }
    if (!matrix.columns[*column].is_axis()) {
      throw InputError(
          place, fmt::format("{} is a derived value and no axis; name the axes that it comes from", quote(names[i])));
    }
    if (task.has[*column]) throw InputError(place, fmt::format("`over` names {} twice; remove one", quote(names[i])));
    task.has[*column] = true;
    task.requires_value[*column] = true;
  }
}

void choose_columns(const Yaml* over, Task& task) {
  const Matrix& matrix = *task.matrix;
  task.has.assign(matrix.columns.size(), false);
  task.requires_value = task.has;
  if (over != nullptr) take_named_axes(*over, task);
  for (size_t index = 0; over == nullptr && index < matrix.columns.size(); ++index) {
    const Column& column = matrix.columns[index];
    task.has[index] = column.origin == Column::Origin::added ? matrix.product.factors.empty() : column.is_axis();
    task.requires_value[index] = task.has[index] && !column.sparse;
  }
  for (const Derivation& derivation : matrix.derivations) {
    if (!std::ranges::all_of(derivation.when.terms, [&](const auto& term) { return task.has[term.first]; })) continue;
    for (const auto& [column, text] : derivation.set) task.has[column] = true;
  }
}

/// `$MATRIX_PYTHON` where the axis is `py`: a shell reads it as empty, and builds the wrong thing.
void warn_of_unset_variables(const Task& task, const Scope& scope) {
  // ${NAME:-default} and the like provide for an unset one.
  static const RE2 use(R"(\$(?:((?:MATRIX|PARAM)_\w+)|\{((?:MATRIX|PARAM)_\w+)\}))");
  TextSet used;
  for (const StepFields& step : task.steps) {
    re2::StringPiece rest(step.run);
    for (std::string bare, braced; RE2::FindAndConsume(&rest, use, &bare, &braced);) used.insert(bare + braced);
  }
  if (used.empty() || scope.warnings->size() >= kMostWarnings) return;
  std::vector<std::string> given;
  for (size_t column = 0; column < task.has.size(); ++column) {
    if (task.has[column]) given.push_back(variable_name("MATRIX", task.matrix->columns[column].name));
  }
  for (const Param& param : *scope.params) given.push_back(variable_name("PARAM", param.name));
  for (const std::string& name : given) used.erase(name);
  for (const auto& [name, field] : task.env) used.erase(name);
  if (used.empty()) return;
  const std::string& name = *used.begin();
  const auto assigns = [&](const StepFields& step) { return step.run.find(name + "=") != std::string::npos; };
  if (std::ranges::any_of(task.steps, assigns)) return;
  scope.warnings->push_back(fmt::format("{}: the task {} reads {}, which its jobs are not given; {}",
                                        to_string(task.place), quote(task.name), quote(name), suggest(name, given)));
}

class TaskReader {
 public:
  TaskReader(const TaskSource& source, const Scope& own, const Scope& inherited)
      : source_(source), own_(own), inherited_(inherited) {}

  void read(Task& task) const {
    if (const Yaml* condition = source_.find("if")) {
      task.condition = scope("if").condition(*condition, "`if`");
      task.condition_place = condition->place;
    }
    task.because = field("because");
    if (!task.condition && !source_.inherits("because")) {
      throw InputError(task.because.place,
                       "`because` says why `if` leaves a job out, and this task has no `if`; add one, or remove it");
    }
    task.steps = steps();
    if (const Yaml* setup = source_.find("setup")) task.setup = read_script(*setup, "setup", own_.spec);
    task.env = env();
    task.shell = field("shell");
    if (reads_context(task.shell.text, "event")) {
      throw InputError(task.shell.place,
                       "`shell` is a command, so it cannot read `event`; use a parameter with `values`");
    }
    task.timeout = field("timeout");
    task.stall = field("stall");
    task.kill_after = field("kill-after");
    task.cache = field("cache");
    task.resume = field("resume");
    task.spread = field("spread");
    task.secrets = fields("secrets");
    task.artifacts = fields("artifacts");
    task.keep = fields("keep");
    read_container(task);
    read_check(task);
    read_reuse(task);
    task.rescue = fields("rescue");
    task.pools = fields("pool");
    task.allow_failure = fields("allow-failure");
    task.share = field("share");
    task.estimate = field("estimate");
    task.cpus = field("cpus");
    task.memory = field("memory");
    task.gpus = field("gpus");
    task.retries = field("retries");
  }

 private:
  const Scope& scope(std::string_view key) const { return source_.inherits(key) ? inherited_ : own_; }

  Field field(std::string_view key) const {
    const Yaml* node = source_.find(key);
    if (node == nullptr) return {{}, source_.entry.place};
    return {scope(key).text(*node, fmt::format("`{}`", key)), node->place};
  }

  std::vector<Field> fields(std::string_view key) const {
    const Yaml* node = source_.find(key);
    return node == nullptr ? std::vector<Field>() : items(*node, key, scope(key));
  }

  static std::vector<Field> items(const Yaml& node, std::string_view key, const Scope& visible) {
    if (!node.is_list()) return {{visible.text(node, fmt::format("`{}`", key)), node.place}};
    std::vector<Field> found;
    found.reserve(node.items.size());
    for (const Yaml& item : node.items) {
      found.push_back({visible.text(item, fmt::format("an item of `{}`", key)), item.place});
    }
    return found;
  }

  void read_check(Task& task) const {
    const Yaml* node = source_.find("check");
    if (node == nullptr) return;
    std::vector<std::string> keys = check_rule_keys();
    keys.emplace_back("recipe");
    node->check_keys("`check`", keys);
    if (task.artifacts.empty()) {
      if (source_.inherits("check")) return;
      throw InputError(node->place,
                       "`check` has rules for a job's artifacts, and this task keeps none; add `artifacts`");
    }
    for (const YamlEntry& rule : node->entries) {
      if (rule.value.is_null()) {
        throw InputError(rule.place, fmt::format("`{}` has no value; give it one, or remove it", rule.key));
      }
      if (rule.key != "recipe") {
        task.check.emplace_back(rule.key, items(rule.value, rule.key, scope("check")));
        continue;
      }
      task.recipe = rule.value.as_text("`recipe`");
      task.recipe_place = rule.value.place;
    }
  }

  void read_reuse(Task& task) const {
    const Yaml* node = source_.find("reuse");
    if (node == nullptr || node->is_null() || (!node->is_map() && lower(node->text) == "false")) return;
    if (node->is_map()) node->check_keys("`reuse`", {"paths", "key"});
    const Yaml* paths = node->is_map() ? node->find("paths") : nullptr;
    const Yaml* key = node->is_map() ? node->find("key") : nullptr;
    if (paths == nullptr && key == nullptr) {
      throw InputError(node->place, "`reuse` must say what the job reads, as in `reuse: {paths: [llvm, ci/build.sh]}`");
    }
    task.reuses = true;
    if (paths != nullptr) task.reuse_paths = items(*paths, "paths", scope("reuse"));
    if (key != nullptr) task.reuse_key = {scope("reuse").text(*key, "`key`"), key->place};
  }

  void read_container(Task& task) const {
    const Yaml* node = source_.find("container");
    if (node == nullptr || !node->is_map()) {
      task.image = field("container");
    } else {
      node->check_keys("`container`", {"image", "options"});
      const Yaml* image = node->find("image");
      if (image == nullptr) throw InputError(node->place, "this `container` names no image; add `image`");
      task.image = {scope("container").text(*image, "`image`"), image->place};
      if (const Yaml* options = node->find("options"); options != nullptr && !options->is_null()) {
        task.container_options = {scope("container").text(*options, "`options`"), options->place};
      }
    }
    for (const Field* part : {&task.image, &task.container_options}) {
      if (!reads_context(part->text, "event")) continue;
      throw InputError(part->place,
                       "`container` decides what runs, so it cannot read `event`; use a parameter with `values`");
    }
  }

  /// The task's variables join the defaults', and win.
  std::vector<std::pair<std::string, Field>> env() const {
    std::vector<std::pair<std::string, Field>> variables;
    std::map<std::string, size_t> positions;
    for (const Yaml* holder : {&source_.defaults, &source_.entry.value}) {
      const Yaml* node = holder->find("env");
      if (node == nullptr) continue;
      for (const YamlEntry& entry : node->as_map("`env`")) {
        check_variable_name(entry.key, entry.place);
        const auto [position, is_new] = positions.emplace(entry.key, variables.size());
        if (is_new) variables.emplace_back(entry.key, Field());
        if (entry.value.is_null() && entry.value.text.empty()) {
          variables[position->second].second = {};
          continue;
        }
        if (entry.value.text.find("$" + entry.key) != std::string::npos ||
            entry.value.text.find("${" + entry.key + "}") != std::string::npos) {
          warn_of_own_name(entry);
        }
        const Scope& visible = holder == &source_.defaults ? inherited_ : own_;
        variables[position->second].second = {visible.text(entry.value, quote(entry.key)), entry.value.place};
      }
    }
    return variables;
  }

  void warn_of_own_name(const YamlEntry& entry) const {
    std::string warning =
        fmt::format("{0}: no shell reads `env`, so ${1} stays as it is; write `export {1}=...` in `run`",
                    to_string(entry.value.place), entry.key);
    std::vector<std::string>& given = *own_.warnings;
    if (given.size() < kMostWarnings && std::ranges::count(given, warning) == 0) given.push_back(std::move(warning));
  }

  std::vector<StepFields> steps() const {
    const bool inherited = source_.inherits("run") && source_.inherits("steps");
    const Yaml& holder = inherited ? source_.defaults : source_.entry.value;
    const Yaml* run = holder.find("run");
    const Yaml* steps = holder.find("steps");
    if (run != nullptr && steps != nullptr) {
      throw InputError(steps->place, "a task has `run` or `steps`, never both; make the `run` one of the steps");
    }
    if (run != nullptr)
      return {{{expressions::Template::parse("run"), run->place}, read_script(*run, "run", own_.spec)}};
    if (steps == nullptr) {
      throw InputError(source_.entry.place,
                       fmt::format("the task {} has nothing to run; add `run` or `steps`", quote(source_.entry.key)));
    }
    if (steps->items.empty()) throw InputError(steps->place, "`steps` must list at least one {name, run}");
    std::vector<StepFields> found;
    for (const Yaml& step : steps->items) {
      step.check_keys("a step", {"name", "run", "spread"});
      const Yaml* script = step.find("run");
      if (script == nullptr) throw InputError(step.place, "this step has nothing to run; add `run`");
      const Yaml* name = step.find("name");
      auto& scope = inherited ? inherited_ : own_;
      auto text = name != nullptr ? scope.text(*name, "a step's `name`")
                                  : expressions::Template::parse(fmt::format("step {}", found.size() + 1));
      found.push_back({{std::move(text), step.place}, read_script(*script, "run", own_.spec)});
      const Yaml* spread = step.find("spread");
      if (spread == nullptr || !spread->as_boolean("a step's `spread`")) continue;
      if (std::ranges::any_of(found, &StepFields::spreads)) {
        throw InputError(spread->place,
                         "a second step has `spread: true`; mark only the last one that helpers are to run");
      }
      found.back().spreads = true;
    }
    return found;
  }

  const TaskSource& source_;
  const Scope& own_;
  const Scope& inherited_;
};

}  // namespace

const Yaml* TaskSource::find(std::string_view key) const {
  const Yaml* node = (inherits(key) ? defaults : entry.value).find(key);
  return node != nullptr && node->is_null() ? nullptr : node;
}

const Yaml* TaskSource::over() const { return inherits("over") && !inherits("matrix") ? nullptr : find("over"); }

void check_task_keys(const Yaml& node, const std::string& what) {
  static const std::map<std::string, std::string> elsewhere = {{"runs-on", "`pool`"},
                                                               {"continue-on-error", "`allow-failure`"},
                                                               {"timeout-minutes", "`timeout`, such as 90m"},
                                                               {"strategy", "`matrix`"},
                                                               {"script", "`run`"},
                                                               {"dependsOn", "`needs`"}};
  for (const YamlEntry& entry : node.as_map(what)) {
    const auto ours = elsewhere.find(entry.key);
    if (ours == elsewhere.end()) continue;
    throw InputError(entry.place, fmt::format("unknown key {} in {}; use {}", quote(entry.key), what, ours->second));
  }
  node.check_keys(what,
                  {"over",   "matrix",  "if",      "because",   "run",    "steps",   "shell",         "env",
                   "setup",  "secrets", "needs",   "artifacts", "pool",   "share",   "estimate",      "cpus",
                   "memory", "gpus",    "timeout", "stall",     "rescue", "retries", "allow-failure", "kill-after",
                   "cache",  "resume",  "spread",  "container", "keep",   "check",   "reuse"});
}

Task read_task(const TaskSource& source, std::shared_ptr<const Matrix> matrix, const Scope& defaults_scope) {
  Task task{source.entry.key, source.entry.place, std::move(matrix)};
  choose_columns(source.over(), task);
  const std::vector<const Matrix*> matrices{task.matrix.get()};
  const Scope own{defaults_scope.spec, defaults_scope.params, defaults_scope.warnings, &matrices, task.name, &task.has};
  TaskReader(source, own, defaults_scope).read(task);
  check_constant_fields(task);
  // A default script serves tasks over different axes.
  if (!source.inherits("run") || !source.inherits("steps")) warn_of_unset_variables(task, own);
  return task;
}

}  // namespace weft::matrix
