#include "runners/pools/provider/agentless.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/git_commands.hpp"
#include "common/shell.hpp"

namespace weft::pools {
namespace {

constexpr std::string_view kPreamble = R"(set -e
unset CHECKOUT
weft_root=$(mktemp -d "$1/weft.XXXXXX")
mkdir "$weft_root/job" "$weft_root/inputs" "$weft_root/shared" "$weft_root/empty"
cd "${2:-$weft_root/empty}"
export WEFT_JOB_DIR="$weft_root/job" WEFT_INPUTS="$weft_root/inputs" WEFT_SESSION_DIR="$weft_root/shared"
)";

// The worker's checkout step looks for this function, and calls the script with --checkout while it has the credential.
// An older worker does not, and then only what is public can be fetched.
std::string checkout_lines(const Checkout& wanted) {
  if (wanted == Checkout()) return "";
  std::string lines = "weft_checkout() (\n";
  for (const auto& [name, value] : git_variables()) lines += fmt::format("export {}={}\n", name, value);
  for (const auto& command : completion_commands(wanted, !wanted.history)) {
    for (const std::string& word : command) lines += shell_word(word) + " ";
    lines += "&&\n";
  }
  return lines + R"(touch .git/weft-checked-out
)
[ "$1" != --checkout ] || { weft_checkout; exit; }
[ -e "$2/.git/weft-checked-out" ] || (cd "${2:?the run has no commit}" && weft_checkout) ||
  { echo "weft: the checkout failed" >&2; exit 1; }
)";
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
  std::string script = checkout_lines(job.work.checkout) + std::string(kPreamble);
  script += "export WEFT_CPUS=\"${NUMBER_OF_PROCESSORS:-$(getconf _NPROCESSORS_ONLN)}\"\n";
  for (const std::string& secret : pool.secrets) {
    if (std::ranges::count(job.work.secrets, secret) == 0) script += "unset " + secret + "\n";
  }
  // They apply to the steps alone: a task's own PATH must not hide what this script runs.
  script += "weft_variables=(\n";
  for (const auto& [name, value] : agentless_variables(job, pool)) script += shell_word(name + "=" + value) + "\n";
  script += ")\n";

  std::vector<Step> steps = job.work.steps;
  if (!job.work.setup.empty()) steps.insert(steps.begin(), {"setup", job.work.setup});
  for (size_t index = 0; index < steps.size(); ++index) {
    script += shell_lines(job.work.shell, steps[index].run, fmt::format("$weft_root/step-{}", index),
                          R"(env "${weft_variables[@]}" )");
  }
  return script;
}

}  // namespace weft::pools
