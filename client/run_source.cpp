#include "client/run_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/api/helper_program.hpp"
#include "client/ci_environment.hpp"
#include "client/display/console.hpp"
#include "common/platform_name.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

/// Empty where git fails or is not installed.
std::string ask_git(const fs::path& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"-C", folder.string()});
  return std::string(trim(program_output("git", arguments).value_or("")));
}

/// OWNER/NAME for a remote on github.com, else the URL without the credentials that it may hold.
std::string repository_of(std::string remote) {
  if (remote.starts_with("http://") || remote.starts_with("https://")) {
    const size_t host = remote.find("//") + 2;
    const size_t at = remote.substr(0, remote.find('/', host)).rfind('@');
    if (at != std::string::npos) remote.erase(host, at + 1 - host);
  }
  for (const std::string_view prefix : {"https://github.com/", "git@github.com:", "ssh://git@github.com/"}) {
    if (!remote.starts_with(prefix)) continue;
    remote.erase(0, prefix.size());
    if (remote.ends_with('/')) remote.pop_back();
    if (remote.ends_with(".git")) remote.resize(remote.size() - 4);
  }
  return remote;
}

/// The remote that the branch follows, else origin, else the first.
std::string remote_url(const fs::path& folder) {
  const std::string branch = ask_git(folder, {"symbolic-ref", "--quiet", "--short", "HEAD"});
  const std::vector<std::string> remotes = split(ask_git(folder, {"remote"}), '\n');
  std::vector<std::string> names{ask_git(folder, {"config", "branch." + branch + ".remote"}), "origin"};
  names.insert(names.end(), remotes.begin(), remotes.end());
  const auto name = std::ranges::find_first_of(names, remotes);
  return name == names.end() ? "" : ask_git(folder, {"config", "remote." + *name + ".url"});
}

void warn_of_local_work(const fs::path& folder, const std::string& commit) {
  if (!ask_git(folder, {"status", "--porcelain", "--untracked-files=no"}).empty()) {
    notice(fmt::format("jobs check out {:.12}, without your uncommitted changes; the spec is sent as it is", commit));
  }
  if (ask_git(folder, {"branch", "--remotes", "--contains", commit}).empty()) {
    notice(fmt::format("{:.12} is on no remote branch; push it, or the runners cannot check it out", commit));
  }
}

std::string chosen_repository(const Arguments& arguments, const fs::path& folder) {
  const std::string named =
      arguments.value("repository").value_or(source_from_environment().value_or(Source()).repository);
  return repository_of(named.empty() ? remote_url(folder) : named);
}

Source checked_out_source(const Arguments& arguments, const fs::path& folder) {
  Source source = source_from_environment().value_or(Source());
  source.repository = chosen_repository(arguments, folder);
  const auto asked = arguments.value("commit");
  if (asked || source.commit.empty()) {
    const std::string revision = asked.value_or("HEAD") + "^{commit}";
    source.commit = ask_git(folder, {"rev-parse", "--quiet", "--verify", "--end-of-options", revision});
    if (source.commit.empty()) source.commit = asked.value_or("");
    if (!asked && !source.commit.empty() && !source.repository.empty()) warn_of_local_work(folder, source.commit);
  }
  return source;
}

bool may_name_folder(Api& api) {
  // weftd runs on Linux, so from another system even loopback leads to other files, as in WSL or Docker.
  if (!platform_name().starts_with("linux")) return false;
  return api.is_own() || (api.is_loopback() && member_or<std::string>(api.get("/whoami"), "scope", "") == "admin");
}

bool uses_only_local_pools(Api& api, const matrix::Submission& submission) {
  std::set<std::string> elsewhere;
  for (const Json& pool : api.list("/pools", "pools")) {
    if (pool.at("kind") != "local") elsewhere.insert(pool.at("name").get<std::string>());
  }
  if (elsewhere.empty()) return true;
  Json body = matrix::submission_to_json(submission);
  body["force"] = true;  // whether the jobs fit depends on the repository's history, which is not chosen yet
  const Json plan = api.post_repeatable("/plan", body);
  return std::ranges::none_of(plan.at("sessions"), [&](const Json& session) {
    return elsewhere.contains(session.at("pool").get<std::string>());
  });
}

// JSON cannot carry other bytes, and the daemon would look for another folder.
std::string folder_as_text(const fs::path& folder) {
  std::string name = folder.string();
  for (std::string_view rest = name; !rest.empty(); rest.remove_prefix(utf8_length(rest))) {
    if (utf8_length(rest) > 0) continue;
    throw InputError(fmt::format("the name of the folder {} is not UTF-8; rename it, or give --source git or none",
                                 display_text(name)));
  }
  return name;
}

}  // namespace

std::vector<Option> source_options() {
  return {{"--source", "KIND", "Where jobs start: folder, git or none; by default the folder if every job runs here"},
          {"--repository", "REPO", "OWNER/NAME or a git URL to check out; default: this checkout's remote"},
          {"--commit", "REV", "The commit to check out; default: HEAD"}};
}

std::string history_repository(Api& api, const Arguments& arguments, const LocalSubmission& local) {
  std::string repository = chosen_repository(arguments, local.folder);
  if (repository.empty() || arguments.has("repository") || source_from_environment()) return repository;
  return may_name_folder(api) && uses_only_local_pools(api, local.submission) ? "" : repository;
}

Source choose_source(Api& api, const Arguments& arguments, const LocalSubmission& local) {
  const std::vector<std::string> kinds{"folder", "git", "none"};
  const bool names_git = arguments.has("repository") || arguments.has("commit");
  const std::string kind = arguments.value("source").value_or(names_git ? "git" : "");
  if (arguments.has("source") && std::ranges::count(kinds, kind) == 0) {
    throw InputError(fmt::format("--source {}: {}", quote(kind), suggest(kind, kinds)));
  }
  if (names_git && kind != "git") throw InputError("--repository and --commit go with --source git only");
  if (kind == "none") return {};
  const bool folder_allowed = kind.empty() && may_name_folder(api);
  if (kind == "folder" || (folder_allowed && uses_only_local_pools(api, local.submission))) {
    // In a workflow the folder holds a known commit, which the run is then recorded for.
    const Source source = source_from_environment().value_or(Source());
    return {repository_of(source.repository), source.commit, folder_as_text(local.folder)};
  }
  Source source = checked_out_source(arguments, local.folder);
  if (!source.repository.empty() && !source.commit.empty()) return source;
  const std::string lack = display_text(local.folder.string()) + " is not in a git checkout with a remote";
  if (kind == "git") throw InputError(lack + "; give both --repository and --commit");
  // The daemon warns of each pool that cannot see it.
  if (folder_allowed) return {.directory = folder_as_text(local.folder)};
  notice(lack + ", so jobs start in an empty folder");
  return {};
}

}  // namespace weft::client
