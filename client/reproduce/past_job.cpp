#include "client/reproduce/past_job.hpp"

#include <fmt/format.h>

#include "client/api/checkout.hpp"
#include "client/display/console.hpp"
#include "client/display/run_text.hpp"
#include "common/artifact.hpp"
#include "common/text.hpp"

namespace weft::client::reproduce {
namespace {

// Untracked files may be part of a folder's build, so the folder itself is best while its code is the same.
void choose_folder(PastJob& past, const std::optional<Revision>& then, bool daemon_is_here) {
  const fs::path folder = past.source.directory;
  const bool is_here = daemon_is_here && fs::is_directory(folder);
  const auto now = is_here ? read_revision(folder) : std::nullopt;
  if (is_here && (!then || (now && now->commit == then->commit && now->changes == then->changes))) {
    past.source = {.directory = folder.string()};
    return;
  }
  if (const auto root = is_here ? checkout_root(folder) : std::nullopt) {
    past.source.repository = root->string();
    past.subfolder = fs::canonical(folder).lexically_relative(*root);
  }
  if (past.source.repository.empty() || past.source.commit.empty())
    throw InputError(fmt::format("the job ran in {}, which is not on this machine", display_text(folder.string())));
  past.source.directory.clear();
}

void choose_source(PastJob& past, const Json& run, const Json& attempt, bool daemon_is_here) {
  past.source = source_from_json(run.at("source"));
  // A workflow's own checkout of a pull request is a merge, and not the run's commit.
  const auto then = revision_from_json(member_or(attempt, "revision", member_or(run, "revision", Json())));
  if (then) past.source.commit = then->commit;
  if (!past.source.directory.empty()) choose_folder(past, then, daemon_is_here);
  if (then && !then->changes.empty() && past.source.directory.empty())
    notice(fmt::format("the job had changes to {:.12} that were not committed; they are missing here", then->commit));
}

std::vector<PastJob::Need> read_needs(Api& api, const Json& job) {
  std::vector<PastJob::Need> needs;
  for (const Json& id : job.at("needs")) {
    const Json need = api.get(fmt::format("/jobs/{}", id.get<int64_t>()));
    const std::string name = need.at("name");
    check_artifact_path(name);
    const Json& attempts = need.at("attempts");
    if (attempts.empty() || !has_ended(state_of(need)))
      throw InputError(fmt::format("the job needs {}, which has no result; see `weft status`", quote(name)));
    if (member_or<int64_t>(attempts.back(), "expired_artifact_bytes", 0) > 0)
      throw InputError(fmt::format("retention has removed the artifacts of {}; `weft rerun` makes them again", name));
    needs.push_back({id, name});
  }
  return needs;
}

std::string author_text(const Json& run) {
  const std::string author = shown(run, "author");
  if (const std::string number = shown(run, "pull_request"); !number.empty()) return "pull request " + number;
  return author.empty() ? "an unknown author" : author;
}

}  // namespace

agent::JobFolders PastJob::folders(const fs::path& folder) const {
  const fs::path checkout = subfolder.empty() || subfolder == "." ? folder / "source" : folder / "source" / subfolder;
  return {source.directory.empty() ? checkout : fs::path(source.directory), folder / "job", folder / "inputs",
          folder / "costs", folder / "shared"};
}

PastJob read_past_job(Api& api, const Json& job) {
  const Json planned = api.get(fmt::format("/jobs/{}/work", shown(job, "id")));
  const Json run = api.get(fmt::format("/runs/{}?limit=0", shown(job, "run")));
  const Json attempt = job.at("attempts").empty() ? Json::object() : job.at("attempts").back();
  PastJob past{.assignment = {.job = job.at("id"),
                              .attempt = member_or(attempt, "number", 1),
                              .run = job.at("run"),
                              .name = job.at("name"),
                              .matrix = values_from_json(job.at("matrix")),
                              .params = values_from_json(run.at("params")),
                              .work = work_from_json(planned.at("work")),
                              .resources = resources_from_json(planned.at("resources"))},
               .needs = read_needs(api, job),
               .untrusted_author = run.at("trusted").get<bool>() ? "" : author_text(run)};
  choose_source(past, run, attempt, api.is_loopback());
  std::string& image = past.assignment.work.container.image;
  // An agent wrote it, and it goes on a command line.
  const auto pinned = member_or<std::string>(member_or(attempt, "container", Json::object()), "pinned", "");
  if (!image.empty() && !pinned.empty() && !pinned.starts_with('-')) image = pinned;
  return past;
}

std::vector<std::string> missing_secrets(const PastJob& job) {
  std::vector<std::string> names = job.assignment.work.secrets;
  std::erase_if(names, [](const std::string& name) { return !environment(name).value_or("").empty(); });
  return names;
}

}  // namespace weft::client::reproduce
