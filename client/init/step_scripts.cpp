#include "client/init/step_scripts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/shell.hpp"
#include "common/text.hpp"
#include "matrix/dialects/texts.hpp"

namespace weft::client::init {
namespace {

constexpr const char* kPosixCopy = R"sh(mkdir -p {0}
git ls-files -oi --exclude-standard --directory 2> /dev/null | sed 's|^|./|; s|/$||' > "$WEFT_JOB_DIR/ignored" || true
tar -cf - -X "$WEFT_JOB_DIR/ignored" . | (cd {0} && tar -xf -)
)sh";

constexpr const char* kNotWindows = "this job is for Windows; give its task a pool";

// GitHub's steps hand variables and folders for PATH on through two files.
constexpr const char* kReadEnvFile = R"sh(touch "$WEFT_JOB_DIR/env" "$WEFT_JOB_DIR/path"
while IFS= read -r line; do [ -z "$line" ] || export "$line" || exit 1; done < "$WEFT_JOB_DIR/env"
while IFS= read -r line; do PATH=$line:$PATH; done < "$WEFT_JOB_DIR/path"
)sh";

bool is_run(const CarriedStep& step) { return step.why_not.empty() && step.needless.empty(); }

bool hands_variables_on(const CarriedStep& step) {
  return is_run(step) && (step.script.mentions("GITHUB_ENV") || step.script.mentions("GITHUB_PATH"));
}

}  // namespace

StepWriter::Family StepWriter::family_of(const std::string& shell) {
  const std::string program = fs::path(shell.substr(0, shell.find(' '))).filename().string();
  if (program == "bash" || program == "sh") return Family::posix;
  if (shell == "pwsh" || shell == "powershell") return Family::powershell;
  return shell == "cmd" ? Family::cmd : Family::other;
}

StepWriter::StepWriter(CarriedTask& task) : task_(task) {
  std::set<std::string> shells;
  bool needs_posix = false;
  for (const auto& step : task.steps) {
    if (!is_run(step)) continue;
    if (!step.shell.empty()) shells.insert(step.shell);
    needs_posix = needs_posix || !step.may_fail.empty() || !step.timeout.empty() || hands_variables_on(step);
  }
  const bool on_windows = task.systems[0] == System::windows;
  shell_ = shells.size() == 1 ? *shells.begin() : "bash";
  family_ = family_of(shell_);
  if (family_ == Family::other || (family_ != Family::posix && (needs_posix || !on_windows))) {
    shell_ = "bash";
    family_ = Family::posix;
  }
  Column patterns(task.systems.size());
  std::ranges::transform(task.systems, patterns.begin(), uname_pattern);
  system_ = text_for(patterns, "system", task.table);
}

// With its variables. The first of the special characters escapes them all.
std::string StepWriter::pasted(const Text& text, std::string_view special) const {
  std::string result;
  for (size_t i = 0; i < text.literals.size(); ++i) {
    for (const char c : text.literals[i]) {
      if (special.find(c) != std::string_view::npos) result += special[0];
      result += c;
    }
    if (i == text.variables.size()) break;
    const std::string& name = text.variables[i].name;
    if (family_ == Family::cmd) {
      result += "%" + name + "%";
    } else {
      result += (family_ == Family::posix ? "${" : "${env:") + name + "}";
    }
  }
  return result;
}

std::string StepWriter::quoted(const Text& text) const {
  if (family_ == Family::cmd) return '"' + pasted(text, "%") + '"';
  return '"' + pasted(text, family_ == Family::posix ? "\\`$\"" : "`$\"") + '"';
}

std::string StepWriter::fail_with(const std::string& message) const {
  const std::string text = quoted(plain_text("error: " + dialects::replace_all(message, "\"", "'")));
  if (family_ == Family::cmd) return fmt::format("(echo {} 1>&2 & exit 1)\n", text);
  if (family_ == Family::powershell) return fmt::format("[Console]::Error.WriteLine({}); exit 1\n", text);
  return fmt::format("echo {} >&2\nexit 1\n", text);
}

std::string StepWriter::enter(const Text& folder) const {
  if (folder.empty()) return "";
  if (family_ == Family::powershell) return fmt::format("Set-Location {}\n", quoted(folder));
  return fmt::format("cd {}{} || exit 1\n", family_ == Family::cmd ? "/D " : "", quoted(folder));
}

std::string StepWriter::assign(const std::string& name, const Text& value) const {
  if (family_ == Family::cmd) return fmt::format("set {}\n", quoted(plain_text(name + "=") += value));
  if (family_ == Family::powershell) return fmt::format("$env:{} = {}\n", name, quoted(value));
  return fmt::format("export {}={}\n", name, quoted(value));
}

// A row that someone adds without the value runs the step.
std::string StepWriter::skip_unless(const Text& condition) const {
  if (condition.empty()) return "";
  if (family_ == Family::cmd) return fmt::format("if {}==\"false\" exit 0\n", quoted(condition));
  if (family_ == Family::powershell) return fmt::format("if ({} -eq 'false') {{ exit 0 }}\n", quoted(condition));
  return fmt::format("[ {} != false ] || exit 0\n", quoted(condition));
}

std::string StepWriter::first_script() const {
  Text folder = plain_text(kWorkspace);
  if (task_.source_folder && !task_.source_folder->empty()) (folder += "/") += *task_.source_folder;
  if (family_ == Family::cmd) {
    return fmt::format("if not \"%OS%\"==\"Windows_NT\" {}xcopy . {} /E /I /H /Q > nul\n", fail_with(kNotWindows),
                       dialects::replace_all(quoted(folder), "/", "\\"));
  }
  if (family_ == Family::powershell) {
    return fmt::format(
        "if ($env:OS -ne 'Windows_NT') {{ {} }}\n"
        "Get-ChildItem -Force | Copy-Item -Recurse -Force -Destination (New-Item -ItemType Directory -Force {})\n",
        trim(fail_with(kNotWindows)), quoted(folder));
  }
  const bool any_system = system_.variables.empty() && system_.literals[0] == "*";
  return (any_system ? "" : system_check(quoted(system_))) + fmt::format(kPosixCopy, quoted(folder));
}

// The values are pasted into a file, as the other CI did it. They are all from its own matrix.
std::string StepWriter::through_file(const CarriedStep& step) const {
  const ShellCall call = shell_call(step.shell.empty() ? shell_ : step.shell, "\x02", false);
  const std::string frame = decode_text_file(call.file->text);
  Text content = plain_text(frame.substr(0, frame.find('\x02')));
  (content += step.script) += frame.substr(frame.find('\x02') + 1);
  const std::string file = kJobFolder + std::string("/step") + call.file->extension;

  std::string command = step.timeout.empty() ? "" : "timeout " + quoted(step.timeout) + " ";
  for (const auto& word : call.words) {
    const bool is_plain = word.find_first_of(" {'\"$`\\*;") == std::string::npos;
    // Git's bash takes a word with one slash for a path.
    if (call.program == "cmd" && word.starts_with('/')) command += '/';
    command += (is_plain ? word : quoted(plain_text(dialects::replace_all(word, "{0}", file)))) + " ";
  }
  const bool is_literal = content.variables.empty();
  std::string body = is_literal ? content.literals[0] : pasted(content, "\\`$");
  if (!body.ends_with('\n')) body += '\n';
  return fmt::format("cat > {} <<{}\n{}END_OF_STEP\n{}\n", quoted(plain_text(file)),
                     is_literal ? "'END_OF_STEP'" : "END_OF_STEP", body, trim(command));
}

Script StepWriter::posix_body(const CarriedStep& step) const {
  const bool is_own_shell = step.shell.empty() || step.shell == shell_;
  const bool lacks_pipefail = shell_ == "bash" && step.shell == "bash -e {0}";
  if (!is_own_shell && !lacks_pipefail) return {through_file(step)};
  Script script = with_variables(step.script);
  // A script's own trap would replace the one that forgives it.
  const bool has_own_trap = !step.may_fail.empty() && (step.script.mentions("trap") || step.script.mentions("exec"));
  if (script.pasted_code || !step.timeout.empty() || has_own_trap) return {through_file(step), script.pasted_code};
  return {(lacks_pipefail ? "set +o pipefail\n" : "") + script.text};
}

Script StepWriter::script_of(const CarriedStep& step) const {
  std::string head = skip_unless(step.condition);
  if (!step.why_not.empty()) {
    return {head + fail_with(fmt::format("weft init could not carry over {}: it {}. Edit this step in weft.yml",
                                         step.name, step.why_not))};
  }
  if (!step.may_fail.empty()) {
    if (!step.may_fail.variables.empty()) head += fmt::format("[ {} != true ] || ", quoted(step.may_fail));
    head += "trap 'exit 0' EXIT\n";
  }
  for (const auto& [name, value] : task_.env) {
    if (!value.field()) head += assign(name, value);
  }
  if (std::any_of(task_.steps.data(), &step, hands_variables_on)) head += kReadEnvFile;
  for (const auto& [name, value] : step.env) head += assign(name, value);
  head += enter(plain_text(kWorkspace)) + enter(step.folder);

  if (family_ == Family::posix) {
    Script script = posix_body(step);
    script.text.insert(0, head);
    return script;
  }
  if (step.script.variables.empty()) return {head + step.script.literals[0]};
  // cmd pastes a variable by itself. PowerShell reads one as a single word, or not at all.
  if (family_ == Family::cmd) return {head + pasted(step.script, "")};
  return {head + "Invoke-Expression " + quoted(step.script)};
}

}  // namespace weft::client::init
