#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runners/pools/github/github_login.hpp"

namespace weft::pools {

constexpr std::string_view kGithubCom = "https://api.github.com";
std::string github_api_url(const Json& settings);

/// GitHub's REST API, for any thread. A `path` is under /repos/{repository}, with its query. A call is sent once: any
/// failure throws PoolError (HttpError where there is a status), with `retry_after` if waiting can help.
class GithubApi {
 public:
  /// `settings` as provider_settings::read_github_access gives them. Users of one credential get one client, since
  /// they share its rate limit.
  static std::shared_ptr<GithubApi> shared(const Json& settings);
  explicit GithubApi(const Json& settings);

  /// A repeated call sends the last ETag, and costs nothing of the rate limit if nothing changed.
  Json get(const std::string& repository, const std::string& path);
  /// Visits the items of each page until `visit` returns false. `member` names the array; "" for a bare one.
  void for_each(const std::string& repository, const std::string& path, const std::string& member,
                const std::function<bool(const Json&)>& visit);
  /// Null for an empty reply. Waits, so that writes are `write-interval` apart.
  Json post(const std::string& repository, const std::string& path, const Json& body = nullptr);
  Json patch(const std::string& repository, const std::string& path, const Json& body);
  /// Follows the redirect to the file, without the token.
  void download(const std::string& repository, const std::string& path, const ByteSink& sink);
  /// The messages of a job's annotations. Nothing where the credential may not read them, as a fine-grained token.
  std::optional<std::vector<std::string>> annotations(const std::string& repository, const Json& job);

  const GithubLogin& login() const { return login_; }
  const std::string& url() const { return url_; }
  /// See Throttle::status.
  Json status() { return throttle_.status(); }

 private:
  struct Page {
    HttpReply reply;
    uint64_t used = 0;
  };

  HttpReply send(const std::string& repository, HttpRequest request, const ByteSink& sink = {});
  HttpReply get_page(const std::string& repository, const std::string& url);
  void remember(const std::string& url, const HttpReply& reply);
  void await_turn_to_write();
  Json write(const char* method, const std::string& repository, const std::string& path, const Json& body);

  std::string url_;
  Duration write_interval_;
  Throttle throttle_{"GitHub"};
  GithubLogin login_;
  std::mutex mutex_;
  std::map<std::string, Page> pages_;
  size_t page_bytes_ = 0;
  uint64_t uses_ = 0;
  std::chrono::steady_clock::time_point next_write_;
};

/// The address with rel="next" in a Link header, or "".
std::string next_link(std::string_view header);

}  // namespace weft::pools
