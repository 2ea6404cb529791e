#include "daemon/github/code_host.hpp"

#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "daemon/base/permit.hpp"
#include "daemon/base/refusal.hpp"
#include "runners/pools/github/github_api.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::daemon {
namespace {

class GithubQuestions {
 public:
  explicit GithubQuestions(const Json& access) : api_(pools::GithubApi::shared(access)) {}

  std::optional<bool> write_access(const std::string& repository, const std::string& user) {
    // A name of dots would lead the request to another path.
    if (user.starts_with('.')) return std::nullopt;
    return ask<bool>(repository, "/collaborators/" + url_encode(user) + "/permission", [](const Json& reply) {
      // This member counts the role `maintain` as write, and `triage` as read.
      return reply.at("permission") == "admin" || reply.at("permission") == "write";
    });
  }

  std::optional<PullRequestOrigin> pull_request(const std::string& repository, int64_t number) {
    return ask<PullRequestOrigin>(repository, "/pulls/" + std::to_string(number), [](const Json& reply) {
      const Json& head = reply.at("head").at("repo");  // null once a fork is deleted
      return PullRequestOrigin{head.is_null() || head.at("id") != reply.at("base").at("repo").at("id"),
                               reply.at("user").at("login")};
    });
  }

 private:
  // Fewer than there are threads for submissions, so that one which asks GitHub nothing always finds a thread.
  static constexpr int kMostQuestions = 64;

  template <typename Answer>
  std::optional<Answer> ask(const std::string& repository, const std::string& path, Answer (*read)(const Json&)) {
    if (!provider_settings::is_github_repository(repository)) return std::nullopt;
    if (!places_.try_acquire()) throw Refusal(Refusal::Why::busy, "too many requests wait for GitHub; try again");
    const Permit asking(places_, std::adopt_lock);
    try {
      return read(api_->get(repository, path));
    } catch (const std::exception& error) {
      spdlog::warn("cannot ask GitHub for {} of {}: {}", path, repository, display_text(error.what()));
      return std::nullopt;
    }
  }

  std::shared_ptr<pools::GithubApi> api_;
  std::counting_semaphore<> places_{kMostQuestions};
};

}  // namespace

CodeHost github_code_host(const GithubConfig& config) {
  if (!config.has_credential()) return {};
  const auto questions = std::make_shared<GithubQuestions>(config.access);
  return {std::bind_front(&GithubQuestions::write_access, questions),
          std::bind_front(&GithubQuestions::pull_request, questions)};
}

}  // namespace weft::daemon
