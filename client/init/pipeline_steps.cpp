#include "client/init/pipeline_steps.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "client/init/pipeline_variables.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"

namespace weft::client::init {
namespace {

// It goes on after a command that fails.
constexpr const char* kAzureBash = "bash --noprofile --norc {0}";

bool says_true(const Yaml& map, const std::string& key) { return lower(text_under(map, {key})) == "true"; }

class LegCarrier {
 public:
  LegCarrier(const NestedJob& job, const std::vector<Values>& legs, CarriedTask& task) : job_(job), task_(task) {
    for (const Values& leg : legs) {
      const System system = task.systems.emplace_back(system_of(job, leg));
      PipelineVariables& variables = legs_.emplace_back(job.owners(), leg);
      if (system == System::windows) variables.set("Agent.OS", "Windows_NT");
      if (system == System::macos) variables.set("Agent.OS", "Darwin");
      if (system == System::linux_any || system == System::linux_arm) variables.set("Agent.OS", "Linux");
    }
  }

  void carry() {
    const Yaml& job = job_.job;
    task_.carry_setting("the job", [&] {
      if (&job == &job_.pipeline) return;
      check_keys(job,
                 {"job", "displayName", "dependsOn", "condition", "continueOnError", "timeoutInMinutes", "pool",
                  "cancelTimeoutInMinutes", "variables", "strategy", "container", "services", "workspace", "steps"});
    });
    task_.carry_setting("the container", [&] { carry_container(); });
    if (job.find("services") != nullptr)
      task_.carry_setting("`services`", [] { throw NotCarried("runs beside the job; start it here, or in `setup`"); });
    task_.carry_setting("timeoutInMinutes",
                        [&] { task_.timeout = timeout_field(column(job, "timeoutInMinutes"), task_.table); });
    if (says_true(job, "continueOnError")) task_.allow_failure = "true";
    for (const Yaml* owner : job_.owners()) check_owner(*owner);
    carry_variables();
    const Yaml* steps = job.find("steps");
    if (steps == nullptr) task_.carry_setting("the job", [] { throw NotCarried("has no steps of its own"); });
    for (size_t i = 0; steps != nullptr && i < steps->items.size(); ++i) add_step(steps->items[i]);
  }

 private:
  Column column(const Yaml& map, const std::string& key) {
    Column values;
    values.reserve(legs_.size());
    const std::string written = text_under(map, {key});
    for (const auto& leg : legs_) values.push_back(leg.with_macros(written));
    if (values[0] != written) task_.table.pin();
    return values;
  }

  Text variable_text(const std::string& name, const std::string& otherwise) {
    Column values;
    values.reserve(legs_.size());
    for (const auto& leg : legs_) values.push_back(leg.value(name).value_or(otherwise));
    if (const auto own = task_.table.find(name, values)) return row_text(*own, values);
    return text_for(values, "value", task_.table);
  }

  Text text(const std::string& written) {
    const dialects::Pieces pieces = cut_at_macros(written);
    Text text = plain_text(pieces.literals[0]);
    for (size_t i = 0; i < pieces.expressions.size(); ++i)
      (text += variable_text(pieces.expressions[i], "$(" + pieces.expressions[i] + ")")) += pieces.literals[i + 1];
    return text;
  }

  void check_owner(const Yaml& owner) {
    task_.carry_setting("the condition of the job or its stage", [&] {
      // The legs do not exist yet when Azure asks.
      if (!PipelineVariables(job_.owners(), {}).holds(text_under(owner, {"condition"})))
        throw NotCarried("is false for a pull request; remove the task");
    });
    const Yaml* variables = owner.find("variables");
    for (size_t i = 0; variables != nullptr && i < variables->items.size(); ++i) {
      const std::string group = text_under(variables->items[i], {"group"});
      if (!group.empty())
        task_.carry_setting("the variable group " + group, [] { throw NotCarried("is kept at Azure"); });
    }
  }

  void carry_variables() {
    std::vector<std::string> names;
    for (const auto& leg : legs_) {
      std::ranges::copy_if(leg.defined(), std::back_inserter(names),
                           [&](auto& name) { return !dialects::has(names, name); });
    }
    for (const auto& name : names)
      task_.carry_setting("the variable " + name, [&] { task_.set_variable(name, variable_text(name, "")); });
  }

  // An image, a map, or the name of one of the pipeline's resources.
  void carry_container() {
    const Yaml* given = job_.job.find("container");
    if (given == nullptr) return;
    const Yaml* resources = job_.pipeline.find("resources");
    const Yaml* listed = resources == nullptr ? nullptr : resources->find("containers");
    std::string name;
    const bool by_leg = RE2::FullMatch(given->text, R"(\$\[\s*variables(?:\.|\[')([\w.-]+)(?:'\])?\s*\])", &name);
    Column images;
    Column options;
    for (const auto& leg : legs_) {
      const std::string wanted = by_leg ? leg.value(name).value_or("") : leg.with_macros(given->text);
      const Yaml* container = given;
      for (size_t i = 0; listed != nullptr && i < listed->items.size(); ++i) {
        if (text_under(listed->items[i], {"container"}) == wanted) container = &listed->items[i];
      }
      check_keys(*container, {"container", "image", "options"});
      images.push_back(container->is_map() ? leg.with_macros(text_under(*container, {"image"})) : wanted);
      options.push_back(leg.with_macros(text_under(*container, {"options"})));
    }
    if (images[0] != given->text) task_.table.pin();
    task_.image = task_.table.field_for("image", images);
    task_.container_options = task_.table.field_for("options", options);
  }

  void carry_checkout(const Yaml& step) {
    if (!dialects::has({"self", "none"}, text_under(step, {"checkout"}))) throw NotCarried("is of another repository");
    if (step.find("path") != nullptr) throw NotCarried("has 'path'");
    const std::string depth = text_under(step, {"fetchDepth"});
    task_.checkout.submodules = !dialects::has({"", "false"}, lower(text_under(step, {"submodules"})));
    task_.checkout.history = !dialects::has({"", "1"}, depth) || says_true(step, "fetchTags");
    task_.checkout.lfs = says_true(step, "lfs");
  }

  void carry_task(const Yaml& step, CarriedStep& carried) {
    static const Yaml none;
    const std::string name = lower(text_under(step, {"task"}));
    const Yaml& inputs = step.find("inputs") == nullptr ? none : *step.find("inputs");
    if (name.starts_with("cache@")) {
      carried.needless = "only saves time; see `cache`";
      return;
    }
    if (!name.starts_with("usepythonversion@")) throw NotCarried("is one of Azure's tasks");
    if (std::ranges::count(column(inputs, "architecture"), "x86") > 0) throw NotCarried("installs a 32-bit Python");
    require_python(inputs.find("versionSpec") == nullptr ? Column(legs_.size(), "3") : column(inputs, "versionSpec"),
                   task_, carried);
  }

  void provide_azure_variables(CarriedStep& step) {
    static const RE2 word(R"(\b([A-Z]+_[A-Z_]+)\b)");
    if (step.script.mentions("##vso[task.")) throw NotCarried("uses Azure's logging commands");
    const std::string script = join(step.script.literals, " ");
    re2::StringPiece rest(script);
    for (std::string name; RE2::FindAndConsume(&rest, word, &name);) {
      const auto is_it = [&](const auto& set) { return set.first == name; };
      if (is_azures_own(name) && std::ranges::none_of(step.env, is_it))
        step.env.emplace_back(name, variable_text(name, ""));
    }
  }

  void carry_script(const Yaml& step, const std::string& kind, CarriedStep& carried) {
    if (!dialects::has({"script", "bash", "pwsh", "powershell"}, kind)) throw NotCarried("needs Azure");
    check_keys(step, {kind, "displayName", "name", "condition", "enabled", "continueOnError", "env", "workingDirectory",
                      "timeoutInMinutes", "retryCountOnTaskFailure", "failOnStderr"});
    if (says_true(step, "failOnStderr")) throw NotCarried("fails on any error output");
    const bool on_windows = task_.systems[0] == System::windows;
    carried.shell = kAzureBash;
    if (kind == "script" && on_windows) carried.shell = "cmd";
    if (kind == "pwsh" || kind == "powershell") carried.shell = on_windows ? kind : "pwsh";
    carried.script = text(text_under(step, {kind}));
    carried.folder = text(text_under(step, {"workingDirectory"}));
    if (says_true(step, "continueOnError")) carried.may_fail = plain_text("true");
    if (step.find("timeoutInMinutes") != nullptr)
      carried.timeout = text_for(as_seconds(column(step, "timeoutInMinutes")), "seconds", task_.table);
    if (step.find("retryCountOnTaskFailure") != nullptr) carried.remark = "here it is not tried again by itself";
    for (size_t i = 0; step.find("env") != nullptr && i < step.find("env")->entries.size(); ++i) {
      const YamlEntry& entry = step.find("env")->entries[i];
      check_variable_name(entry.key);
      carried.env.emplace_back(entry.key, text(entry.value.text));
    }
    provide_azure_variables(carried);
  }

  void add_step(const Yaml& step) {
    if (step.entries.empty() || lower(text_under(step, {"enabled"})) == "false") return;
    const std::string& kind = step.entries[0].key;
    if (kind == "checkout") return task_.carry_setting("the checkout", [&] { carry_checkout(step); });
    const std::string title = text_under(step, {"displayName", kind});
    task_.carry(title.empty() ? kind : title, [&](CarriedStep& carried) {
      const std::string condition = text_under(step, {"condition"});
      Column runs;
      for (const auto& leg : legs_) runs.emplace_back(leg.holds(condition) ? "true" : "false");
      if (lower(condition).find("variables") != std::string::npos) task_.table.pin();
      if (std::ranges::count(runs, "true") == 0) {
        carried.needless = "runs in none of these legs, unless a step has failed";
        return;
      }
      if (!is_constant(runs)) carried.condition = text_for(runs, "if", task_.table);
      if (!condition.empty() && lower(condition).find("succeeded()") == std::string::npos)
        carried.remark = "here it does not run after a step that failed";
      if (step.find("task") != nullptr) return carry_task(step, carried);
      carry_script(step, kind, carried);
    });
  }

  const NestedJob& job_;
  CarriedTask& task_;
  std::vector<PipelineVariables> legs_;
};

}  // namespace

std::vector<const Yaml*> NestedJob::owners() const {
  std::vector<const Yaml*> all{&pipeline};
  if (stage != nullptr) all.push_back(stage);
  if (&job != &pipeline) all.push_back(&job);
  return all;
}

System system_of(const NestedJob& job, const Values& leg) {
  const Yaml* pool = nullptr;
  for (const Yaml* owner : job.owners()) {
    if (owner->find("pool") != nullptr) pool = owner->find("pool");
  }
  if (pool == nullptr) return System::linux_any;  // Azure's default image is Ubuntu
  try {
    return system_of(PipelineVariables(job.owners(), leg).with_macros(dump_json(dialects::as_typed(*pool))));
  } catch (const NotCarried&) {
    return System::any;
  }
}

CarriedTask carry_pipeline_job(const std::string& name, const NestedJob& job, const std::vector<Values>& legs) {
  CarriedTask task(name, legs);
  LegCarrier(job, legs, task).carry();
  return task;
}

}  // namespace weft::client::init
