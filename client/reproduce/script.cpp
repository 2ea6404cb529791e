#include "client/reproduce/script.hpp"

#include <fmt/format.h>

#include "client/agent/platform.hpp"
#include "client/container/engine.hpp"
#include "common/git_commands.hpp"
#include "common/shell.hpp"
#include "common/text.hpp"

namespace weft::client::reproduce {
namespace {

std::string command_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  quoted.reserve(words.size());
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ") + '\n';
}

std::string export_lines(const Values& variables) {
  std::string lines;
  for (const auto& [name, value] : variables)
    lines += fmt::format("export {}={}\n", shell_word(name), shell_word(value));
  return lines;
}

std::string source_lines(const PastJob& job, const fs::path& checkout) {
  if (job.source.repository.empty() || job.source.commit.empty()) return "";
  std::string lines = "(\n" + command_line({"cd", checkout.string()}) + export_lines(git_variables());
  for (const auto& command : checkout_commands(job.source, job.assignment.work.checkout))
    lines += command_line(command);
  return lines + ")\n";
}

std::string job_lines(const PastJob& job, const agent::JobFolders& folders) {
  const Work& work = job.assignment.work;
  const int cpus = agent::runner_resources().cpus;
  std::vector<Step> steps = work.steps;
  if (!work.setup.empty()) steps.insert(steps.begin(), {"setup", work.setup});
  return command_line({"cd", folders.source.string()}) + export_lines({{"WEFT_PARALLEL", std::to_string(cpus)}}) +
         export_lines(agent::job_variables(job.assignment, cpus, folders)) + step_lines(work, steps);
}

std::string container_lines(const PastJob& job, const fs::path& folder, const agent::JobFolders& folders) {
  const Work& work = job.assignment.work;
  const std::string program = environment("WEFT_CONTAINER_ENGINE").value_or("docker");
  const container::Engine engine(program, program.ends_with("podman"));
  const container::Layout layout{container::job_folders(folder, folders.source), job.assignment.resources.gpus > 0};
  std::vector<std::string> own{"--entrypoint=bash"};
  for (const std::string& name : work.secrets) own.push_back("--env=" + name);
  const std::string file = (folder / "job.sh").string();
  std::vector<std::string> command = engine.run_command(work.container, layout, own);
  command.insert(command.end(), {work.container.image, "-e", file});
  const std::string lines = job_lines(job, folders);
  std::string end = "JOB";
  while (lines.find(end + '\n') != std::string::npos) end += '_';
  return fmt::format("cat > {0} << '{1}'\n{2}{1}\n{3}", shell_word(file), end, lines, command_line(command));
}

}  // namespace

std::string step_lines(const Work& work, const std::vector<Step>& steps) {
  std::string lines;
  int number = 0;
  for (const Step& step : steps) {
    lines += fmt::format("\n# {}\n", display_text(step.name));
    lines += shell_lines(work.shell, step.run, fmt::format("$WEFT_SESSION_DIR/step-{}", ++number));
  }
  return lines;
}

std::string whole_script(const PastJob& job, const fs::path& folder) {
  const protocol::Assignment& assignment = job.assignment;
  const agent::JobFolders folders = job.folders(folder);
  std::string script = fmt::format("#!/usr/bin/env bash\n# Job {} of run {}: {}\n", assignment.job, assignment.run,
                                   display_text(assignment.name));
  if (!job.untrusted_author.empty())
    script += fmt::format("# Its code is from {}, and is not trusted.\n", job.untrusted_author);
  if (!assignment.work.secrets.empty())
    script += fmt::format("# It reads the secrets {}.\n", display_text(join(assignment.work.secrets, ", ")));
  if (!assignment.work.check.is_null()) script += "# The task's `check` is left out; `weft check` applies its rules.\n";
  // mkdir refuses a folder that an earlier call has left its files in.
  script +=
      fmt::format("set -e\nmkdir -p {0}\nmkdir {0}/{{source,job,inputs,costs,shared}}\n", shell_word(folder.string()));
  script += source_lines(job, folder / "source");
  for (const PastJob::Need& need : job.needs) {
    const std::string inputs = (folders.inputs / need.name).string();
    script += command_line({"mkdir", "-p", inputs});
    script += command_line({"weft", "artifacts", fmt::format("{}/{}", assignment.run, need.name), "-o", inputs});
  }
  return script + '\n' +
         (assignment.work.container.image.empty() ? job_lines(job, folders) : container_lines(job, folder, folders));
}

}  // namespace weft::client::reproduce
