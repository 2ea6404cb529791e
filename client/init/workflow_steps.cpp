#include "client/init/workflow_steps.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/init/workflow_actions.hpp"
#include "client/init/workflow_values.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/expressions/expression.hpp"

namespace weft::client::init {
namespace {

Json runner_context(System system) {
  Json runner{{"temp", std::string(1, kJobFolder)}, {"workspace", std::string(1, kJobFolder)}};
  if (system == System::windows) runner["os"] = "Windows";
  if (system == System::macos) runner["os"] = "macOS";
  if (system == System::linux_any || system == System::linux_arm) runner["os"] = "Linux";
  return runner;
}

std::string options_of(const Json& container) {
  std::string options = expressions::to_text(container.value("options", Json()));
  for (const auto& [key, flag] : {std::pair("volumes", " --volume "), std::pair("ports", " --publish ")}) {
    for (const Json& item : container.value(key, Json::array())) options += flag + expressions::to_text(item);
  }
  if (options.find(kJobFolder) != std::string::npos) throw NotCarried("mounts the workspace");
  return std::string(trim(options));
}

std::string label_text(const Json& labels) {
  if (!labels.is_structured()) return expressions::to_text(labels);
  std::vector<std::string> parts;
  for (const Json& part : labels) parts.push_back(label_text(part));
  return join(parts, "+");
}

// A project's own label may stand for a GPU or another processor, and so may two of GitHub's for one system.
Column particular_runners(const std::vector<Json>& labels, const std::vector<System>& systems) {
  static const RE2 hosted(R"((?i)(ubuntu|windows|macos)-(latest|slim|[\d.]+)(-arm)?)");
  std::map<System, std::set<std::string>> by_system;
  for (size_t row = 0; row < labels.size(); ++row) by_system[systems[row]].insert(label_text(labels[row]));
  Column runners;
  for (const auto& [system, names] : by_system) {
    if (names.size() > 1 || !RE2::FullMatch(*names.begin(), hosted))
      runners.insert(runners.end(), names.begin(), names.end());
  }
  return runners;
}

class JobCarrier {
 public:
  JobCarrier(const WorkflowJob& job, std::vector<Json> contexts, CarriedTask& task)
      : job_(*job.node), workflow_(*job.workflow), scope_(std::move(contexts), task.table), task_(task) {}

  void carry() {
    task_.set_variable("CI", plain_text("true"));
    task_.carry_setting("the job", [&] {
      check_keys(job_, {"name", "runs-on", "needs", "if", "strategy", "env", "defaults", "steps", "container",
                        "services", "timeout-minutes", "continue-on-error", "outputs", "permissions", "concurrency",
                        "uses", "with", "secrets"});
    });
    if (const Yaml* labels = job_.find("runs-on"))
      task_.carry_setting("runs-on",
                          [&] { task_.runners = particular_runners(scope_.values(*labels), task_.systems); });
    task_.carry_setting("the container", [&] { carry_container(); });
    if (const Yaml* services = job_.find("services")) carry_services(*services);
    task_.carry_setting("timeout-minutes",
                        [&] { task_.timeout = timeout_field(scope_.column(&job_, "timeout-minutes"), task_.table); });
    task_.carry_setting("continue-on-error", [&] { task_.allow_failure = may_fail(job_, scope_).field().value(); });
    carry_env(workflow_);
    carry_env(job_);
    const Yaml* steps = job_.find("steps");
    for (size_t i = 0; steps != nullptr && i < steps->items.size(); ++i) add_step(steps->items[i]);
  }

 private:
  void carry_container() {
    const Yaml* node = job_.find("container");
    if (node == nullptr) return;
    Column images;
    Column options;
    std::map<std::string, Column> env;
    for (const Json& given : scope_.values(*node)) {
      const Json container = given.is_object() ? given : Json{{"image", given}};
      if (container.contains("credentials")) throw NotCarried("has `credentials`; log the runner in to the registry");
      const Json variables = container.value("env", Json::object());
      for (const auto& variable : variables.items()) {
        env[variable.key()].resize(task_.table.size());
        env[variable.key()][images.size()] = expressions::to_text(variable.value());
      }
      images.push_back(expressions::to_text(container.value("image", Json())));
      options.push_back(options_of(container));
    }
    const Yaml* image = node->is_map() ? node->find("image") : node;
    const bool is_template = image != nullptr && !dialects::cut_at_expressions(image->text).is_one_expression();
    task_.image = is_template ? scope_.text(*image).field().value_or("") : "";
    if (task_.image.empty()) task_.image = task_.table.field_for("image", images);
    task_.container_options = task_.table.field_for("options", options);
    for (const auto& [name, values] : env) task_.set_variable(name, text_for(values, "value", task_.table));
    always_in_container_ = std::ranges::count(images, "") == 0;
    sometimes_in_container_ = !always_in_container_ && !is_constant(images);
  }

  void carry_services(const Yaml& services) {
    const auto refuse = [] { throw NotCarried("runs beside the job on GitHub; start it here, or in `setup`"); };
    if (services.is_scalar()) task_.carry_setting("the services", refuse);
    for (const auto& service : services.entries) task_.carry_setting("the service " + service.key, refuse);
  }

  void carry_env(const Yaml& owner) {
    const WorkflowScope before = scope_;
    if (const Yaml* env = owner.find("env"); env != nullptr && env->is_scalar())
      task_.carry_setting("`env`", [] { throw NotCarried("is one expression"); });
    for (const auto& entry : entries_under(owner, "env")) {
      task_.carry_setting("the variable " + entry.key, [&] {
        scope_.add_variable(entry, before);
        task_.set_variable(entry.key, before.text(entry.value));
      });
    }
  }

  static const std::vector<YamlEntry>& entries_under(const Yaml& owner, std::string_view key) {
    static const Yaml none;
    return (owner.find(key) == nullptr ? none : *owner.find(key)).entries;
  }

  Text may_fail(const Yaml& owner, const WorkflowScope& scope) const {
    Column allowed = scope.column(&owner, "continue-on-error");
    for (std::string& value : allowed) {
      if (value.empty()) value = "false";
      if (value != "true" && value != "false") throw NotCarried("has a `continue-on-error` that is no boolean");
    }
    return std::ranges::count(allowed, "true") == 0 ? Text() : text_for(allowed, "may-fail", task_.table);
  }

  // The step itself, or else the `defaults` that have the key.
  const Yaml* owner_of(const Yaml& step, const std::string& key) const {
    if (step.find(key) != nullptr) return &step;
    for (const Yaml* owner : {&job_, &workflow_}) {
      const Yaml* defaults = owner->find("defaults");
      const Yaml* run = defaults == nullptr ? nullptr : defaults->find("run");
      if (run != nullptr && run->find(key) != nullptr) return run;
    }
    return nullptr;
  }

  std::string shell_of(const Yaml& step, const WorkflowScope& scope) const {
    const Column shells = scope.column(owner_of(step, "shell"), "shell");
    if (!is_constant(shells)) throw NotCarried("has another shell in each row");
    std::string shell(trim(shells[0]));
    if (shell.empty() && task_.systems[0] == System::windows) return "pwsh";
    if (shell.empty()) return always_in_container_ ? "sh" : "bash -e {0}";
    if (dialects::has({"bash", "sh", "pwsh", "powershell", "cmd", "python"}, shell)) return shell;
    if (shell.find("{0}") == std::string::npos || shell.ends_with(" -c")) throw NotCarried("is for the shell " + shell);
    return shell;
  }

  // Those that have a counterpart are set for the step that names them.
  void provide_github_variables(const WorkflowScope& scope, CarriedStep& step) const {
    static const RE2 variable(R"(\b((?:GITHUB|RUNNER|ACTIONS)_[A-Z_]+))");
    static const Values counterparts{{"GITHUB_WORKSPACE", kWorkspace},
                                     {"RUNNER_WORKSPACE", "\x01"},
                                     {"RUNNER_TEMP", "\x01"},
                                     {"RUNNER_OS", "${{ runner.os }}"},
                                     {"GITHUB_EVENT_NAME", "${{ github.event_name }}"},
                                     {"GITHUB_ENV", "\x01/env"},
                                     {"GITHUB_PATH", "\x01/path"},
                                     {"GITHUB_OUTPUT", "\x01/outputs"},
                                     {"GITHUB_STEP_SUMMARY", "\x01/summary.md"}};
    const std::string script = join(step.script.literals, " ");
    re2::StringPiece rest(script);
    for (std::string name; RE2::FindAndConsume(&rest, variable, &name);) {
      const auto is_it = [&](const auto& set) { return set.first == name; };
      if (std::ranges::any_of(task_.env, is_it) || std::ranges::any_of(step.env, is_it)) continue;
      const std::string* value = find_value(counterparts, name);
      if (value == nullptr) throw NotCarried("uses GitHub's own variable " + name);
      step.env.emplace_back(name, scope.text({.kind = Yaml::Kind::scalar, .text = *value, .quoted = true}));
    }
  }

  void carry_script(const Yaml& step, const WorkflowScope& scope, CarriedStep& carried) {
    if (trim(text_under(step, {"run"})).empty()) throw NotCarried("has nothing to run");
    Yaml script = *step.find("run");
    script.quoted = true;
    carried.script = scope.text(script);
    carried.shell = shell_of(step, scope);
    if (sometimes_in_container_ && owner_of(step, "shell") == nullptr) {
      if (!carried.remark.empty()) carried.remark += ", and ";
      carried.remark += "in a container GitHub runs it with sh, which takes less than bash";
    }
    if (const Yaml* owner = owner_of(step, "working-directory"))
      carried.folder = scope.text(*owner->find("working-directory"));
    carried.may_fail = may_fail(step, scope);
    if (step.find("timeout-minutes") != nullptr)
      carried.timeout = text_for(as_seconds(scope.column(&step, "timeout-minutes")), "seconds", task_.table);
    provide_github_variables(scope, carried);
  }

  void carry_step(const Yaml& step, CarriedStep& carried) {
    check_keys(step, {"name", "id", "if", "uses", "with", "run", "shell", "env", "working-directory",
                      "continue-on-error", "timeout-minutes"});
    // A variable that cannot be carried over matters only where the step runs.
    WorkflowScope scope = scope_;
    std::optional<std::string> refusal;
    if (step.find("env") != nullptr && step.find("env")->is_scalar()) refusal = "has one expression as its `env`";
    for (const auto& entry : entries_under(step, "env")) {
      try {
        scope.add_variable(entry, scope_);
        check_variable_name(entry.key);
        carried.env.emplace_back(entry.key, scope_.text(entry.value));
      } catch (const NotCarried& error) {
        refusal = error.what();
      }
    }
    const std::string condition = text_under(step, {"if"});
    const Column runs = scope.holds(condition);
    const bool keeps_logs = action_of(step) == "actions/upload-artifact" && asks_for_status(condition);
    if (std::ranges::count(runs, "true") == 0 && !keeps_logs) {
      carried.needless = asks_for_status(condition) ? "runs only after a failure" : "runs in none of these rows";
      return;
    }
    if (!is_constant(runs)) carried.condition = text_for(runs, "if", task_.table);
    if (asks_for_status(condition)) carried.remark = "here it does not run after a step that failed";
    if (step.find("uses") != nullptr) return carry_action(step, scope, task_, carried);
    if (refusal) throw NotCarried(*refusal);
    carry_script(step, scope, carried);
  }

  void add_step(const Yaml& step) {
    task_.carry(text_under(step, {"name", "uses", "run"}), [&](CarriedStep& carried) { carry_step(step, carried); });
    // The task's first step makes the copy.
    if (action_of(step) == "actions/checkout" && task_.steps.back().why_not.empty()) task_.steps.pop_back();
    const std::string script = text_under(step, {"run"});
    if (script.find("GITHUB_ENV") != std::string::npos) scope_.forget_variables_in(script);
  }

  const Yaml& job_;
  const Yaml& workflow_;
  WorkflowScope scope_;
  CarriedTask& task_;
  bool always_in_container_ = false;
  bool sometimes_in_container_ = false;
};

}  // namespace

System system_of(const WorkflowJob& job, const WorkflowRow& row) {
  const Yaml* labels = job.node->find("runs-on");
  try {
    return labels == nullptr ? System::any : system_of(dump_json(value_of(*labels, row.context)));
  } catch (const NotCarried&) {
    return System::any;  // the task gets a step that says so
  }
}

CarriedTask carry_workflow_job(const std::string& name, const WorkflowJob& job, const std::vector<WorkflowRow>& rows) {
  std::vector<Values> values;
  std::vector<System> systems;
  std::vector<Json> contexts;
  for (const auto& row : rows) {
    values.push_back(row.values);
    systems.push_back(system_of(job, row));
    Json& context = contexts.emplace_back(row.context);
    context["runner"] = runner_context(systems.back());
    context["github"]["workspace"] = kWorkspace;
    context["github"]["job"] = job.key;
    context["env"] = Json::object();
  }
  CarriedTask task(name, values);
  task.systems = std::move(systems);
  if (job.has_plain_matrix && rows.size() == job.rows.size())
    task.from = fmt::format("{{file: {}, job: {}}}", yaml_scalar(job.file), yaml_scalar(job.key));
  for (const auto& refusal : job.refusals) task.carry_setting(refusal.first, [&] { throw NotCarried(refusal.second); });
  JobCarrier(job, std::move(contexts), task).carry();
  return task;
}

}  // namespace weft::client::init
