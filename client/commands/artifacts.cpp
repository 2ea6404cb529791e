#include <fmt/format.h>

#include <algorithm>

#include "client/api/api.hpp"
#include "client/api/artifact_download.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"
#include "client/job_argument.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

/// Those that the paths name, or that are in a folder they name; all of them for no paths.
Json chosen_artifacts(const Json& artifacts, const std::vector<std::string>& wanted) {
  std::vector<std::string> paths;
  for (const Json& artifact : artifacts) paths.push_back(artifact.at("path").get<std::string>());
  const auto covers = [](const std::string& name, const std::string& path) {
    return path == name || path.starts_with(name.ends_with('/') ? name : name + "/");
  };
  for (const auto& name : wanted) {
    if (std::ranges::any_of(paths, [&](const auto& path) { return covers(name, path); })) continue;
    throw InputError(fmt::format("the job has no artifact {}; {}", quote(name),
                                 paths.empty() ? "it kept none" : suggest(name, paths)));
  }
  Json chosen = Json::array();
  for (size_t i = 0; i < paths.size(); ++i) {
    if (wanted.empty() || std::ranges::any_of(wanted, [&](const auto& name) { return covers(name, paths[i]); })) {
      chosen.push_back(artifacts[i]);
    }
  }
  return chosen;
}

Json artifacts_of(Api& api, const Json& job, std::optional<int64_t> attempt) {
  const std::string query = attempt ? fmt::format("?attempt={}", *attempt) : "";
  Json listing = api.get(fmt::format("/jobs/{}/artifacts{}", shown(job, "id"), query));
  listing.erase("next");
  return listing;
}

struct Taken {
  Table table{{"PATH", ">SIZE", "SHA256"}};
  size_t damaged = 0;
};

/// Adds a row for each file, as `folder`/PATH, and downloads it there if there is an --output.
void take_artifacts(Api& api, const Arguments& arguments, const Json& job, const Json& listing, const fs::path& folder,
                    Taken& taken) {
  for (const Json& item : listing.at("artifacts")) {
    const Artifact artifact = artifact_from_json(item);
    fs::path path = folder / artifact.path;
    try {
      if (const auto output = arguments.value("output"))
        path = download_artifact(api, job.at("id"), listing.at("attempt"), artifact, *output / folder);
      taken.table.add({path.string(), format_size(artifact.size), artifact.sha256});
    } catch (const DamagedArtifact& damage) {
      notice(fmt::format("{}: {}", shown(job, "name"), damage.what()));
      ++taken.damaged;
    }
  }
}

Json take_from_job(Api& api, const Arguments& arguments, Taken& taken) {
  const Json job = job_argument(api, *arguments.value("JOB"), "--run {}");
  Json listing = artifacts_of(api, job, arguments.number("attempt"));
  listing["artifacts"] = chosen_artifacts(listing.at("artifacts"), arguments.values("PATH"));
  take_artifacts(api, arguments, job, listing, {}, taken);
  return listing;
}

Json take_from_run(Api& api, const Arguments& arguments, Taken& taken) {
  const Json run = api.run(*arguments.value("run"));
  Json listings = Json::array();
  for (const Json& job : run.at("jobs")) {
    const auto name = job.at("name").get<std::string>();
    if (state_of(job) != State::passed) notice(fmt::format("{} has not passed: {}", quote(name), shown(job, "state")));
    if (member_or(job, "attempt", 0) == 0) continue;
    check_artifact_path(name);
    Json& listing = listings.emplace_back(artifacts_of(api, job, std::nullopt));
    listing["name"] = name;
    take_artifacts(api, arguments, job, listing, name, taken);
  }
  return {{"run", run.at("id")}, {"jobs", listings}};
}

int run_artifacts(const Arguments& arguments) {
  const bool whole_run = arguments.has("run");
  if (whole_run == arguments.has("JOB")) throw InputError("give either a JOB, as an id or RUN/NAME, or --run RUN");
  if (whole_run && arguments.has("attempt")) throw InputError("--attempt goes with one job; give RUN/NAME");
  Api api = Api::connect();
  Taken taken;
  taken.table.drop_if_narrow({"SHA256"});
  const Json listing = whole_run ? take_from_run(api, arguments, taken) : take_from_job(api, arguments, taken);
  if (taken.damaged > 0)
    throw std::runtime_error(fmt::format("left out {}, and saved the rest", counted(taken.damaged, "damaged file")));
  if (arguments.has("json")) {
    print_json(listing);
  } else if (taken.table.empty()) {
    notice(fmt::format("the {} kept no artifact", whole_run ? "run" : "job"));
  } else {
    Console().table(taken.table);
  }
  return kExitPassed;
}

}  // namespace

Command artifacts_command() {
  return {
      "artifacts",
      "List or download the files that a job kept",
      {{"JOB", "", "A job's id, or RUN/NAME"},
       {"PATH", "", "Only these files or folders", true},
       {"--run", "RUN", "In place of JOB: every job of this run, each in a folder of its name"},
       {"-o,--output", "DIR", "Download them into this folder, and check their digests"},
       {"--attempt", "N", "An earlier attempt; default: the newest"},
       {"--json", "", "Print the list as JSON"}},
      {"weft artifacts last/wheel-3.12", "weft artifacts 12/wheel-3.12 dist -o .", "weft artifacts --run 12 -o out"},
      run_artifacts};
}

}  // namespace weft::client
