#pragma once

#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/units.hpp"
#include "common/yaml.hpp"

namespace weft::daemon {

struct GithubRepository {
  std::string name;
  /// Its workflows may use OIDC only with this, since a name can pass to another owner. 0 where it is not given.
  int64_t id = 0;
  std::vector<std::string> pools{"*"};  ///< that its workflows may use, as for a token
  std::vector<std::string> workflows;   ///< the files that may use OIDC; empty for all
  bool status = false;                  ///< whether its runs' gates become commit statuses
  bool comment = false;                 ///< whether its pull requests get a run's report as a comment
};

/// The `github` section of weftd.yml.
struct GithubConfig {
  Json access = Json::object();  ///< for GithubApi and OidcVerifier, with the credential `webhook-secret`
  std::vector<GithubRepository> repositories;
  /// How often the comments of held runs are read.
  Duration poll = std::chrono::seconds(30);

  bool has_credential() const { return access.contains("token") || access.contains("app-id"); }
  /// In any letter case.
  const GithubRepository* find(const std::string& repository) const;
};

/// Throws InputError with the place.
GithubConfig read_github_config(const Yaml& node, const std::vector<std::string>& pool_names);

}  // namespace weft::daemon
