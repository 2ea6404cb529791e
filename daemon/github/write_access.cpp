#include "daemon/github/write_access.hpp"

#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "runners/pools/github/github_api.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::daemon {

void ask_github_for_write_access(Services& services) {
  if (!services.config.github.has_credential()) return;
  const auto api = pools::GithubApi::shared(services.config.github.access);
  services.has_write_access = [api](const std::string& repository, const std::string& user) -> std::optional<bool> {
    // A name of dots would lead the request to another path.
    if (!provider_settings::is_github_repository(repository) || user.starts_with('.')) return std::nullopt;
    try {
      // This member counts the role `maintain` as write, and `triage` as read.
      const Json permission =
          api->get(repository, "/collaborators/" + url_encode(user) + "/permission").at("permission");
      return permission == "admin" || permission == "write";
    } catch (const std::exception& error) {
      spdlog::warn("cannot ask whether {} may write to {}: {}", quote(user), repository, display_text(error.what()));
      return std::nullopt;
    }
  };
}

}  // namespace weft::daemon
