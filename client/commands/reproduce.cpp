#include <fmt/format.h>

#include <cstdio>

#include "client/agent/workspace.hpp"
#include "client/command.hpp"
#include "client/display/console.hpp"
#include "client/job_argument.hpp"
#include "client/reproduce/replay.hpp"
#include "client/reproduce/script.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

fs::path reproduction_folder(const Arguments& arguments, int64_t job) {
  const auto given = arguments.value("output");
  if (!given) return agent::unused_path(fs::absolute(fs::temp_directory_path()), fmt::format("weft-job-{}", job));
  if (fs::exists(*given) && (!fs::is_directory(*given) || !fs::is_empty(*given)))
    throw InputError(fmt::format("--output {} is not empty; name a new folder", quote(*given)));
  return (fs::absolute(*given) / "").lexically_normal().parent_path();
}

// Byte by byte, since what follows the answer is for the shell.
bool user_agrees() {
  std::setvbuf(stdin, nullptr, _IONBF, 0);
  std::string answer;
  for (int letter = std::getchar(); letter != EOF && letter != '\n' && answer.size() < 80; letter = std::getchar())
    answer += static_cast<char>(letter);
  answer = lower(trim(answer));
  return answer == "y" || answer == "yes";
}

void confirm_untrusted(const reproduce::PastJob& job) {
  notice(
      fmt::format("this job's code is from {}, and is not trusted. It would run as you, with access to your files "
                  "and credentials. Run it? [y/N]",
                  job.untrusted_author));
  if (!user_agrees()) throw InputError("nothing was run; read it with --print, or agree with --yes");
}

int run_reproduce(const Arguments& arguments) {
  if (arguments.has("shell") && arguments.has("print")) throw InputError("give either --shell or --print");
  Api api = Api::connect();
  const reproduce::PastJob job = reproduce::read_past_job(api, job_argument(api, *arguments.value("JOB"), "{}/NAME"));
  const fs::path folder = reproduction_folder(arguments, job.assignment.job);
  if (const auto missing = reproduce::missing_secrets(job); !missing.empty())
    notice(fmt::format("the job had secrets that are not set here: {}", display_text(join(missing, ", "))));
  if (arguments.has("print")) {
    write_bytes(stdout, reproduce::whole_script(job, folder));
    return kExitPassed;
  }
  if (!job.untrusted_author.empty() && !arguments.has("yes")) confirm_untrusted(job);
  if (!fs::create_directories(folder) && !arguments.has("output"))
    throw InputError(fmt::format("{} has just been taken; try again", folder.string()));
  fs::permissions(folder, fs::perms::owner_all);
  notice(fmt::format("{} runs in {}, which stays", display_text(job.assignment.name), display_text(folder.string())));
  return reproduce::replay(api, job, folder, arguments.has("shell"));
}

}  // namespace

Command reproduce_command() {
  return {"reproduce",
          "Run a job again on this machine, with its commit, values, inputs and container",
          {{"JOB", "", "A job's id, or RUN/NAME", false, true},
           {"--shell", "", "After its setup, open a shell in place of its steps"},
           {"--print", "", "Run nothing, and print a bash script that does the same"},
           {"-o,--output", "DIR", "A new folder for its files; default: one in the temporary folder"},
           {"-y,--yes", "", "Do not ask before running an untrusted author's code"}},
          {"weft reproduce last/wheel-3.12", "weft reproduce 12/wheel-3.12 --shell -o debug",
           "weft reproduce 345 --print > job.sh"},
          run_reproduce};
}

}  // namespace weft::client
