#include "client/here/folders.hpp"

#include "client/results/origin.hpp"
#include "common/text.hpp"

namespace weft::client::here {
namespace {

fs::path folder_option(const Arguments& arguments, const std::string& name) {
  const auto path = arguments.value(name);
  if (!path) return {};
  std::error_code missing;
  if (path->empty() || (fs::exists(*path, missing) && !fs::is_directory(*path, missing)))
    throw InputError({"--" + name}, quote(*path) + " is no folder; name one, which need not exist yet");
  return fs::absolute(*path);
}

}  // namespace

std::vector<Option> folder_options() {
  return {{"--results", "DIR", "Keep verdicts, logs, artifacts and costs there, for `weft gate` and `weft report`"},
          {"--cache", "DIR", "Keep the compile store there; several jobs may share it at once"},
          {"--cache-size", "SIZE", "The most that it may hold (default 5GiB)"},
          {"--history", "DIR", "Read earlier runs there, to know a job's usual time and what its passing log holds"},
          {"--until", "D", "Stop after this long and exit with 75: unfinished, call again"}};
}

Folders folders_from(const Arguments& arguments) {
  Folders folders{.results = folder_option(arguments, "results"),
                  .cache = folder_option(arguments, "cache"),
                  .cache_size = parse_size(arguments.value("cache-size").value_or("5GiB"), {"--cache-size"}),
                  .history = folder_option(arguments, "history")};
  if (arguments.has("cache-size") && folders.cache.empty()) throw InputError("--cache-size goes with --cache");
  if (const auto text = arguments.value("until")) {
    const Duration until = parse_duration(*text, {"--until"});
    if (until <= Duration(0)) throw InputError({"--until"}, quote(*text) + " is no time at all; give one such as 5h");
    folders.deadline = std::chrono::steady_clock::now() + until;
  }
  return folders;
}

int64_t new_store_run() {
  const int64_t run = results::first_number({"GITHUB_RUN_ID", "BUILD_BUILDID"});
  return run != 0 ? run : std::chrono::system_clock::now().time_since_epoch().count();
}

}  // namespace weft::client::here
