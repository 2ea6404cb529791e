#include "client/agent/variables.hpp"

#include <algorithm>
#include <set>

#include "client/agent/platform.hpp"
#include "client/agent/source_checkout.hpp"
#include "runners/supervisor/program.hpp"

namespace weft::client::agent {
namespace {

// Last, so that `weft launch` and `weft exec` are found on a runner and nothing else is shadowed.
void add_weft_to_path(Values& variables) {
  static const std::string folder = own_program().parent_path().string();
  const char separator = fs::path::preferred_separator == '/' ? ':' : ';';
  for (auto& [name, value] : variables) {
    if ((name == "PATH" || name == "Path") && !folder.empty()) value += separator + folder;
  }
}

// Azure makes a variable of each member of the runner's row, and JOBS or PYTHON mean something else to a build.
void remove_azure_row(Values& variables, const protocol::Assignment& job) {
  static const std::set<std::string> own{"NAME", "JOBS", "POOL", "RUN", "SHARE"};
  std::erase_if(variables, [&](const auto& variable) {
    const auto is_its_value = [&](const auto& axis) {
      return axis.second == variable.second && variable_name("", axis.first) == variable_name("", variable.first);
    };
    return own.contains(variable.first) || std::ranges::any_of(job.matrix, is_its_value);
  });
}

}  // namespace

Resources job_resources(const Session& session, const protocol::Assignment& job) {
  const int cpus = job.resources.cpus > 0 ? job.resources.cpus : session.runner.cpus;
  return {session.terms.cpus > 0 ? session.terms.cpus : cpus,
          session.terms.memory > 0 ? session.terms.memory : session.runner.memory};
}

Values runner_variables(const std::vector<std::string>& withheld, const std::vector<std::string>& allowed) {
  // With the last two, a job could join as an agent or submit runs.
  std::vector<std::string> removed{"WEFT_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"};
  removed.insert(removed.end(), withheld.begin(), withheld.end());
  std::erase_if(removed, [&](const std::string& name) { return std::ranges::count(allowed, name) > 0; });
  Values variables = supervisor::job_environment(removed);
  // A daemon that was started inside a job must not pass that job's values on.
  std::erase_if(variables,
                [](const auto& one) { return one.first.starts_with("MATRIX_") || one.first.starts_with("PARAM_"); });
  add_weft_to_path(variables);
  return variables;
}

Values inherited_variables(const Session& session, const protocol::Assignment& job) {
  Values variables = runner_variables(session.terms.pool_secrets, job.work.secrets);
  if (session.options.external() && environment("TF_BUILD")) remove_azure_row(variables, job);
  return variables;
}

Values job_variables(const protocol::Assignment& job, int cpus, const JobFolders& folders) {
  Values variables;
  for (const auto& [name, value] : job.matrix) variables.emplace_back(variable_name("MATRIX", name), value);
  for (const auto& [name, value] : job.params) variables.emplace_back(variable_name("PARAM", name), value);
  variables.emplace_back("WEFT_CPUS", std::to_string(cpus));
  variables.emplace_back("WEFT_RUN_ID", std::to_string(job.run));
  variables.emplace_back("WEFT_JOB_ID", std::to_string(job.job));
  variables.emplace_back("WEFT_JOB_NAME", job.name);
  variables.emplace_back("WEFT_ATTEMPT", std::to_string(job.attempt));
  variables.insert(variables.end(), job.work.env.begin(), job.work.env.end());
  variables.emplace_back("WEFT_JOB_DIR", folders.job.string());
  variables.emplace_back("WEFT_INPUTS", folders.inputs.string());
  if (find_value(job.work.env, "WEFT_COSTS") == nullptr) variables.emplace_back("WEFT_COSTS", folders.costs.string());
  variables.emplace_back("WEFT_SESSION_DIR", folders.shared.string());
  variables.emplace_back("PWD", folders.source.string());
  return variables;
}

std::vector<std::string> job_secrets(const Session& session, const protocol::Assignment& job) {
  Values variables = supervisor::own_environment();
  variables.insert(variables.end(), job.work.env.begin(), job.work.env.end());
  for (const auto& [name, value] : job.params) variables.emplace_back(variable_name("PARAM", name), value);
  // The pool's other secrets too: setup may have left one in a file.
  std::vector<std::string> named = session.terms.pool_secrets;
  named.insert(named.end(), job.work.secrets.begin(), job.work.secrets.end());
  auto secrets = supervisor::secret_values(variables, named);
  secrets.insert(secrets.end(), session.credentials.begin(), session.credentials.end());
  secrets.insert(secrets.end(), checkout_secrets().begin(), checkout_secrets().end());
  return secrets;
}

}  // namespace weft::client::agent
