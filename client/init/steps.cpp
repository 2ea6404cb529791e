#include "client/init/steps.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "client/init/step_scripts.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/expressions/value.hpp"

namespace weft::client::init {
namespace {

// In double quotes it is the same to every shell.
constexpr const char* kPythonCheck =
    R"py(-c "import platform, sys; have, want = platform.python_version(), sys.argv[1]; )py"
    R"py(sys.exit(0 if (have + '.').startswith(want + '.') else )py"
    R"py('error: this job is for Python ' + want + ', and PATH has ' + have + '; install it in an earlier step')" )py";

// One line, with no expression in it.
std::string plain_line(std::string_view text) {
  const dialects::Pieces pieces = dialects::cut_at_expressions(trim(text));
  std::string line = pieces.literals[0];
  for (size_t i = 0; i < pieces.expressions.size(); ++i)
    line += "<" + dialects::replace_all(pieces.expressions[i], "matrix.", "") + ">" + pieces.literals[i + 1];
  return display_text(dialects::replace_all(line.substr(0, line.find('\n')), "${{", "{{"));
}

std::string key_yaml(std::string_view key, const std::string& value) {
  return value.empty() ? "" : fmt::format("    {}: {}\n", key, yaml_scalar(value));
}

std::string needs_yaml(const std::vector<CarriedNeed>& needs) {
  std::string text;
  for (const auto& need : needs) text += need_yaml(need.task, need.match, !need.match.empty());
  return text.empty() ? "" : "    needs:\n" + text;
}

std::string settings_yaml(const CarriedTask& task, const std::string& shell) {
  std::string text = key_yaml("container", task.image);
  if (!task.image.empty() && !task.container_options.empty()) {
    text = fmt::format("    container: {{image: {}, options: {}}}\n", yaml_scalar(task.image),
                       yaml_scalar(task.container_options));
  }
  text += key_yaml("timeout", task.timeout) + key_yaml("allow-failure", task.allow_failure) +
          key_yaml("shell", shell == "bash" ? "" : shell) + yaml_list("artifacts", task.artifacts) +
          yaml_list("keep", task.keep);
  std::string env;
  for (const auto& [name, value] : task.env) {
    if (const auto field = value.field()) env += fmt::format("      {}: {}\n", name, yaml_scalar(*field));
  }
  return env.empty() ? text : text + "    env:\n" + env;
}

std::string steps_yaml(const CarriedTask& task, const StepWriter& writer, std::vector<std::string>& notes) {
  std::string text = "    steps:\n      - name: source\n" + yaml_run(writer.first_script(), "        ");
  size_t failing = 0;
  size_t differing = 0;
  for (const auto& step : task.steps) {
    if (!step.needless.empty()) {
      text += fmt::format("      # Not needed: {} (it {})\n", step.name, step.needless);
      ++differing;
      continue;
    }
    const Script script = writer.script_of(step);
    if (!step.why_not.empty()) {
      text += fmt::format("      # Left out: {} (it {})\n", step.name, step.why_not);
      ++failing;
    } else if (!step.remark.empty()) {
      text += fmt::format("      # Check: {}\n", step.remark);
      ++differing;
    }
    if (script.pasted_code) {
      const std::string remark = fmt::format("the other CI ran {} as shell code, so this step pastes it in too",
                                             plain_line(quote(*script.pasted_code)));
      text += fmt::format("      # Check: {}\n", remark);
      notes.push_back(fmt::format("in the step {} of {}, {}", quote(step.name), task.name, remark));
    }
    text += fmt::format("      - name: {}\n{}", yaml_scalar(step.name), yaml_run(script.text, "        "));
  }
  if (failing > 0) {
    const auto first = std::ranges::find_if(task.steps, [](const auto& step) { return !step.why_not.empty(); });
    notes.push_back(fmt::format("{} leaves out {}, and fails there until you edit it: first {}, which {}", task.name,
                                counted(failing, "step"), quote(first->name), first->why_not));
  }
  if (differing > 0)
    notes.push_back(
        fmt::format("{} differs a little at {}; the comments say how", task.name, counted(differing, "step")));
  return text;
}

bool is_other_than_linux(System system) { return system != System::any && system != System::linux_any; }

}  // namespace

System system_of(const std::string& labels) {
  const auto has = [text = lower(labels)](const char* pattern) { return RE2::PartialMatch(text, pattern); };
  if (has(R"(windows|(^|[^a-z])win(\d|[^a-z]|$)|^vs20)")) return System::windows;
  if (has("macos|osx|darwin")) return System::macos;
  if (!has("ubuntu|linux|debian")) return System::any;
  return has(R"((^|[^a-z])arm(64)?([^a-z]|$)|aarch64)") ? System::linux_arm : System::linux_any;
}

std::string uname_pattern(System system) {
  switch (system) {
    case System::linux_any: return "Linux*";
    case System::linux_arm: return "Linux?aarch64*";
    case System::macos: return "Darwin*";
    case System::windows: return "*Windows_NT";
    case System::any: break;
  }
  return "*";
}

void CarriedTask::carry(const std::string& title, const std::function<void(CarriedStep&)>& fill) {
  CarriedStep step{plain_line(title)};
  try {
    fill(step);
  } catch (const NotCarried& refusal) {
    step.why_not = plain_line(refusal.what());
  }
  steps.push_back(std::move(step));
}

void CarriedTask::carry_setting(const std::string& title, const std::function<void()>& apply) {
  carry(title, [&](CarriedStep&) { apply(); });
  if (steps.back().why_not.empty()) steps.pop_back();
}

void CarriedTask::set_variable(const std::string& variable, Text value) {
  check_variable_name(variable);
  std::erase_if(env, [&](const auto& earlier) { return earlier.first == variable; });
  env.emplace_back(variable, std::move(value));
}

bool add_carried_task(CarriedTask task, const fs::path& root, Starter& starter) {
  std::string scripts;
  for (const auto& step : task.steps) scripts += join(step.script.literals, " ");
  for (auto& glob : logs_to_keep(scripts, root)) task.keep.push_back(std::move(glob));

  std::vector<std::string> notes;
  std::string text;
  try {
    const StepWriter writer(task);
    text = task.from.empty() || task.table.is_pinned() ? task.table.yaml()
                                                       : fmt::format("    matrix:\n      from: {}\n", task.from);
    text += settings_yaml(task, writer.shell()) + steps_yaml(task, writer, notes);
    count_jobs(spec_text({"", "  task:\n" + text}, root), root);
  } catch (const InputError& error) {
    add_failing_task(task.name, error.what(), starter);
    return true;
  }
  if (!task.runners.empty()) {
    const std::string remark = fmt::format("asked for the runner {}, and only a `pool` can see to that",
                                           plain_line(join(task.runners, " or ")));
    text.insert(0, fmt::format("    # Check: the job {}\n", remark));
    notes.push_back(task.name + " " + remark);
  }
  starter.tasks += fmt::format("  {}:\n{}{}", yaml_scalar(task.name), needs_yaml(task.needs), text);
  starter.checkout = {starter.checkout.submodules || task.checkout.submodules,
                      starter.checkout.history || task.checkout.history, starter.checkout.lfs || task.checkout.lfs};
  if (std::ranges::any_of(task.systems, is_other_than_linux))
    notes.push_back(task.name + " has jobs for Windows, macOS or Arm, which fail until it has a `pool` for them");
  starter.notes.insert(starter.notes.end(), notes.begin(), notes.end());
  return std::ranges::any_of(task.steps, [](const CarriedStep& step) { return !step.why_not.empty(); });
}

void add_failing_task(const std::string& name, const std::string& reason, Starter& starter) {
  starter.tasks += fmt::format("  {}:\n{}", yaml_scalar(name), yaml_run(failing_script(plain_line(reason)), "    "));
  starter.notes.push_back(fmt::format("{} fails until you edit it: {}", name, plain_line(reason)));
}

void require_python(const Column& versions, CarriedTask& task, CarriedStep& step) {
  static const RE2 plain(R"((\d+(?:\.\d+)*)(?:\.x)*)");
  Column wanted = versions;
  for (size_t row = 0; row < versions.size(); ++row) {
    // Any other stays as a word that no version starts with.
    if (!RE2::FullMatch(versions[row], plain, &wanted[row])) wanted[row] = task_name(versions[row]);
  }
  const bool on_windows = task.systems[0] == System::windows;
  step.script += on_windows ? "python " : "for python in python3 $(command -v python); do\n  $python ";
  step.script += kPythonCheck;
  step.script += text_for(wanted, "python", task.table);
  if (!on_windows) step.script += " || exit 1\ndone";
  step.remark = "this installs nothing, and fails unless that Python is first on PATH";
}

Column as_seconds(Column minutes) {
  for (std::string& value : minutes) {
    const double seconds = std::ceil(expressions::parse_number(value) * 60);
    if (!(seconds >= 0 && seconds < 1e9)) throw NotCarried(fmt::format("has {} as its minutes", quote(value)));
    value = std::to_string(static_cast<int64_t>(seconds));
  }
  return minutes;
}

std::string timeout_field(const Column& minutes, RowTable& table) {
  Column times = as_seconds(minutes);
  for (std::string& time : times) {
    const int64_t seconds = std::stoll(time);
    time = seconds % 60 == 0 ? fmt::format("{}m", seconds / 60) : time + "s";
    if (seconds == 0) time.clear();
  }
  return table.field_for("timeout", times);
}

void check_variable_name(const std::string& name) {
  if (!RE2::FullMatch(name, R"([A-Za-z_]\w*)"))
    throw NotCarried(fmt::format("sets {}, a name that no shell takes", quote(name)));
}

void check_keys(const Yaml& map, const std::vector<std::string>& known) {
  for (const auto& entry : map.entries) {
    if (!dialects::has(known, entry.key)) throw NotCarried(fmt::format("has {}", quote(entry.key)));
  }
}

std::string text_under(const Yaml& map, const std::vector<std::string>& keys) {
  const auto key = std::ranges::find_if(keys, [&](const std::string& name) { return map.find(name) != nullptr; });
  return key == keys.end() || map.find(*key)->is_null() ? "" : map.find(*key)->text;
}

}  // namespace weft::client::init
