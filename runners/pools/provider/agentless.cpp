#include "runners/pools/provider/agentless.hpp"

#include <fmt/format.h>

#include <algorithm>
#include "common/shell.hpp"

namespace weft::pools {
namespace {

constexpr std::string_view kPreamble = R"(set -e
unset CHECKOUT
weft_root=$(mktemp -d "$1/weft.XXXXXX")
mkdir "$weft_root/job" "$weft_root/inputs" "$weft_root/shared" "$weft_root/empty"
cd "${2:-$weft_root/empty}"
export WEFT_JOB_DIR="$weft_root/job" WEFT_INPUTS="$weft_root/inputs" WEFT_SESSION_DIR="$weft_root/shared"
weft_python=python
command -v python > /dev/null || ! command -v python3 > /dev/null || weft_python=python3
)";

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

// `path` is bash's word for the script's file.
std::string bash_word(const ShellCall& call, const std::string& word, const std::string& path) {
  const bool is_cmd = call.program == "cmd";
  if (const size_t at = word.find("{0}"); call.file && at != std::string::npos) {
    return shell_quoted(word.substr(0, at)) + (is_cmd ? "\"$(cygpath -w " + path + ")\"" : path) +
           shell_quoted(word.substr(at + 3));
  }
  // Git's bash takes a word with one slash for a path, and one with a colon for a list. These two are cmd's defaults.
  if (is_cmd && (word == "/E:ON" || word == "/V:OFF")) return "";
  return shell_quoted(is_cmd && word.size() == 2 && word[0] == '/' ? "/" + word : word);
}

std::string step_lines(const std::string& shell, const std::string& script, size_t index) {
  const ShellCall call = shell_call(shell, script, true);
  std::string lines;
  std::string path;
  if (call.file) {
    path = fmt::format("\"$weft_root/step-{}{}\"", index, call.file->extension);
    lines = fmt::format("printf %s {} > {}\n", shell_quoted(call.file->text), path);
  }
  lines += "env \"${weft_variables[@]}\" ";
  lines += call.words[0] == "python" ? "$weft_python" : bash_word(call, call.words[0], path);
  for (size_t at = 1; at < call.words.size(); ++at) lines += " " + bash_word(call, call.words[at], path);
  return lines + " < /dev/null 2>&1\n";
}

Values agentless_variables(const protocol::Assignment& job, const PoolConfig& pool) {
  Values variables;
  for (const auto& [name, value] : job.matrix) variables.emplace_back(variable_name("MATRIX", name), value);
  for (const auto& [name, value] : job.params) variables.emplace_back(variable_name("PARAM", name), value);
  if (const int cpus = pool.runner.cpus > 0 ? pool.runner.cpus : job.resources.cpus; cpus > 0) {
    variables.emplace_back("WEFT_CPUS", std::to_string(cpus));
  }
  variables.emplace_back("WEFT_RUN_ID", std::to_string(job.run));
  variables.emplace_back("WEFT_JOB_ID", std::to_string(job.job));
  variables.emplace_back("WEFT_JOB_NAME", job.name);
  variables.emplace_back("WEFT_ATTEMPT", std::to_string(job.attempt));
  variables.insert(variables.end(), job.work.env.begin(), job.work.env.end());
  return variables;
}

}  // namespace

std::string agentless_script(const protocol::Assignment& job, const PoolConfig& pool) {
  std::string script(kPreamble);
  script += "export WEFT_CPUS=\"${NUMBER_OF_PROCESSORS:-$(getconf _NPROCESSORS_ONLN)}\"\n";
  for (const std::string& secret : pool.secrets) {
    if (std::ranges::count(job.work.secrets, secret) == 0) script += "unset " + secret + "\n";
  }
  // They apply to the steps alone: a task's own PATH must not hide what this script runs.
  script += "weft_variables=(\n";
  for (const auto& [name, value] : agentless_variables(job, pool)) script += shell_quoted(name + "=" + value) + "\n";
  script += ")\n";

  std::vector<Step> steps = job.work.steps;
  if (!job.work.setup.empty()) steps.insert(steps.begin(), {"setup", job.work.setup});
  for (size_t index = 0; index < steps.size(); ++index) script += step_lines(job.work.shell, steps[index].run, index);
  return script;
}

}  // namespace weft::pools
