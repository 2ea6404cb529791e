#include "daemon/config/github_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "common/text.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::daemon {
namespace {

std::vector<std::string> read_granted_pools(const Yaml& node, const std::vector<std::string>& pool_names) {
  std::vector<std::string> pools = node.as_texts("`pools`");
  for (const std::string& pool : pools) {
    if (pool == "*" || std::ranges::count(pool_names, pool) != 0) continue;
    throw InputError(node.place, fmt::format("there is no pool {}; {}", quote(pool), suggest(pool, pool_names)));
  }
  return pools;
}

std::vector<std::string> read_workflow_files(const Yaml& node) {
  std::vector<std::string> files = node.as_texts("`workflows`");
  if (files.empty() || std::ranges::any_of(files, [](const auto& file) { return file.find('/') != file.npos; })) {
    throw InputError(node.place, "`workflows` lists file names without their folder, such as [ci.yml]");
  }
  return files;
}

GithubRepository read_github_repository(const YamlEntry& entry, bool has_credential,
                                        const std::vector<std::string>& pool_names) {
  if (!provider_settings::is_github_repository(entry.key)) {
    throw InputError(entry.place, quote(entry.key) + " is not a repository; write OWNER/NAME");
  }
  const Yaml& node = entry.value;
  node.check_keys("the repository " + quote(entry.key), {"id", "pools", "workflows", "status", "comment"});
  GithubRepository repository{.name = entry.key, .status = has_credential};
  if (const Yaml* id = node.find("id")) repository.id = id->as_integer("`id`", 1, std::numeric_limits<int64_t>::max());
  if (const Yaml* pools = node.find("pools")) repository.pools = read_granted_pools(*pools, pool_names);
  if (const Yaml* workflows = node.find("workflows")) repository.workflows = read_workflow_files(*workflows);
  if (const Yaml* status = node.find("status")) repository.status = status->as_boolean("`status`");
  if (const Yaml* comment = node.find("comment")) repository.comment = comment->as_boolean("`comment`");

  if (repository.id == 0 && (node.find("pools") != nullptr || node.find("workflows") != nullptr || !has_credential)) {
    throw InputError(entry.place, fmt::format("workflows of {0} are known by its `id`, since a name can change hands; "
                                              "add the number from `gh api repos/{0} --jq .id`",
                                              entry.key));
  }
  if ((repository.status || repository.comment) && !has_credential) {
    const char* key = repository.status ? "status" : "comment";
    throw InputError(node.find(key)->place,
                     fmt::format("`{}` needs a credential; give `github` a `token-file` or an App", key));
  }
  return repository;
}

}  // namespace

const GithubRepository* GithubConfig::find(const std::string& repository) const {
  const auto found =
      std::ranges::find(repositories, lower(repository), [](const auto& one) { return lower(one.name); });
  return found == repositories.end() ? nullptr : &*found;
}

GithubConfig read_github_config(const Yaml& node, const std::vector<std::string>& pool_names) {
  std::vector<std::string> keys = provider_settings::github_access_keys();
  keys.insert(keys.end(), {"repositories", "webhook-secret-file", "webhook-secret-env", "poll"});
  node.check_keys("`github`", keys);
  GithubConfig config{provider_settings::read_github_access(node)};
  provider_settings::read_credential(node, "webhook-secret", config.access);
  if (const Yaml* poll = node.find("poll")) {
    config.poll = std::max<Duration>(parse_duration(poll->as_text("`poll`"), poll->place), Duration(10));
  }
  if (const Yaml* repositories = node.find("repositories")) {
    for (const YamlEntry& entry : repositories->as_map("`repositories`")) {
      config.repositories.push_back(read_github_repository(entry, config.has_credential(), pool_names));
    }
  }
  return config;
}

}  // namespace weft::daemon
