#include "daemon/github/write_access.hpp"

#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "daemon/base/permit.hpp"
#include "daemon/base/refusal.hpp"
#include "runners/pools/github/github_api.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::daemon {

// Fewer than there are threads for submissions, so that one which asks GitHub nothing always finds a thread.
constexpr int kMostQuestions = 64;

WriteAccess github_write_access(const GithubConfig& config) {
  if (!config.has_credential()) return {};
  const auto api = pools::GithubApi::shared(config.access);
  const auto places = std::make_shared<std::counting_semaphore<>>(kMostQuestions);
  return [api, places](const std::string& repository, const std::string& user) -> std::optional<bool> {
    // A name of dots would lead the request to another path.
    if (!provider_settings::is_github_repository(repository) || user.starts_with('.')) return std::nullopt;
    if (!places->try_acquire()) throw Refusal(Refusal::Why::busy, "too many requests wait for GitHub; try again");
    const Permit asking(*places, std::adopt_lock);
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
