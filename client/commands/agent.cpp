#include "client/agent/agent.hpp"

#include <fmt/format.h>

#include "client/ci_environment.hpp"
#include "client/command.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

int64_t agent_number(const Arguments& arguments, const std::string& name) {
  const std::string text = arguments.value(name).value_or("0");
  const auto number = parse_integer(text);
  if (!number || *number < 0 || *number > 1'000'000'000'000) {
    throw InputError(fmt::format("--{} is {}; give a whole number", name, quote(text)));
  }
  return *number;
}

agent::Options agent_options(const Arguments& arguments) {
  agent::Options options;
  options.address = {arguments.value("url").value_or(environment("WEFT_URL").value_or("")),
                     arguments.value("url-file").value_or("")};
  options.session = arguments.value("session").value_or("");
  const bool has_share = arguments.has("run") && arguments.has("share");
  if (options.external() ? !has_share : arguments.has("run") || arguments.has("share")) {
    throw InputError("give either --session, or --run and --share from a row of the run's plan");
  }
  if (options.address.url.empty() && options.address.url_file.empty()) {
    throw UnreachableError("the agent does not know its daemon; give --url or set WEFT_URL");
  }
  options.run = agent_number(arguments, "run");
  options.share = agent_number(arguments, "share");
  if (arguments.has("started-at"))
    options.started_at = Time(std::chrono::seconds(agent_number(arguments, "started-at")));
  options.source = arguments.value("source").value_or("");
  if (!options.source.empty() && !fs::is_directory(options.source)) {
    throw InputError(
        fmt::format("--source {} is not a folder; check the source out first", quote(options.source.string())));
  }
  options.work = arguments.has("work") ? fs::path(*arguments.value("work")) : runner_scratch_folder();
  return options;
}

int run_agent(const Arguments& arguments) {
  const agent::Options options = agent_options(arguments);
  const agent::Ending ending = agent::serve_session(options);
  if (ending == agent::Ending::terminated) return kExitTerminated;
  if (ending == agent::Ending::unfinished) return kExitUnfinished;
  // A worker that weftd started did its part whatever its jobs did; a workflow's own runner stands for them.
  return ending == agent::Ending::job_failed && options.external() ? kExitFailed : kExitPassed;
}

}  // namespace

Command agent_command() {
  return {"agent",
          "Run a session's jobs on this runner",
          {{"--url", "URL", "The daemon; default WEFT_URL"},
           {"--url-file", "FILE", "A file that holds the daemon's URL, read again after a restart"},
           {"--session", "KEY", "The session that a pool started this runner for"},
           {"--run", "ID", "On an external pool: the run"},
           {"--share", "N", "On an external pool: the `share` of a row of the run's plan"},
           {"--source", "DIR", "A checkout to start jobs in; by default the agent fetches the run's commit"},
           {"--work", "DIR", "Where to make job folders; default the runner's temporary folder"},
           {"--started-at", "SECONDS", "When the runner started, as Unix time; the cap counts from then"}},
          {"weft agent --run 12 --share 0 --source .    # in a workflow, with OIDC, WEFT_POOL_SECRET or WEFT_TOKEN",
           "weft agent --url https://weft.example.org --session KEY"},
          run_agent};
}

}  // namespace weft::client
