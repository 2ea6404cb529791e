#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"
#include "client/run_watcher.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

Json rerun_choice(Api& api, const Arguments& arguments, int64_t run) {
  Json choice = Json::object();
  for (const auto& job : arguments.values("job")) {
    const bool bare_name = !parse_integer(job) && job.find('/') == std::string::npos;
    choice["jobs"].push_back(api.job(bare_name ? fmt::format("{}/{}", run, job) : job).at("id"));
  }
  for (const auto& [axis, value] : arguments.pairs("where")) {
    if (choice["where"].contains(axis)) {
      throw InputError(fmt::format("--where names {} twice; rerun once for each value, or use --job", quote(axis)));
    }
    choice["where"][axis] = value;
  }
  if (const auto cause = arguments.value("cause")) choice["cause"] = to_string(parse_cause(*cause, {"--cause"}));
  if (choice.empty() || arguments.has("failed")) choice["failed"] = true;
  if (const auto pool = arguments.value("pool")) choice["pool"] = *pool;
  if (arguments.has("force")) choice["force"] = true;
  return choice;
}

int run_rerun(const Arguments& arguments) {
  const bool detach = arguments.has("detach");
  Api api = Api::connect();
  const int64_t id = api.run_id(*arguments.value("RUN"));
  const Json answer = api.post(fmt::format("/runs/{}/rerun", id), rerun_choice(api, arguments, id));
  const Json& repeated = answer.at("rerun");

  RunWatcher watcher(api, arguments, detach ? RunWatcher::OnInterrupt::leave : RunWatcher::OnInterrupt::cancel);
  const std::string what = repeated.empty() ? "nothing to repeat" : "repeating " + counted(repeated.size(), "job");
  watcher.console().line(fmt::format("Run {} ({}), {}: {}", id, shown(answer, "name"), what, shown(answer, "url")));
  Json run = detach ? api.run(std::to_string(id)) : watcher.follow(id, repeated.get<std::set<int64_t>>());
  run["rerun"] = repeated;
  if (arguments.has("json")) print_json(run);
  return detach ? kExitPassed : exit_code_of(run);
}

}  // namespace

Command rerun_command() {
  return {"rerun",
          "Try a run's jobs again, with those that were skipped for them",
          {{"RUN", "", "A run's id, or `last`", false, true},
           {"--failed", "", "The jobs that failed or were cancelled; the default"},
           {"--job", "JOB", "This job, by id or name, whatever its result", true},
           {"--where", "AXIS=V", "The jobs with this value", true},
           {"--cause", "CAUSE", "The jobs that failed for this cause, such as network"},
           {"--pool", "POOL", "Move them to this pool"},
           {"--force", "", "Even if that pool's runners are smaller than the jobs ask for"},
           {"-d,--detach", "", "Do not wait"},
           {"--json", "", "Print the run as JSON; progress goes to standard error"}},
          {"weft rerun last", "weft rerun 12 --cause out-of-memory --pool big", "weft rerun 12 --job wheel-3.12",
           "weft rerun 12 --failed --where platform=win-64"},
          run_rerun};
}

}  // namespace weft::client
