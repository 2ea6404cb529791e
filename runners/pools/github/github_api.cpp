#include "runners/pools/github/github_api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "common/text.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::pools {
namespace {

constexpr size_t kPageCacheBytes = 16 << 20;
constexpr size_t kPageOverhead = 2 << 10;  // its headers and address

std::string advice_on_refusal(const HttpReply& reply, const std::string& login) {
  if (reply.status == 401) return "; replace " + login;
  if (reply.status == 404) return "; check the name, and that it is open to " + login;
  if (reply.status != 403) return "";
  const std::string needed = reply.header("x-accepted-github-permissions");
  return fmt::format("; {} needs {}", login, needed.empty() ? "more permissions" : quote(needed));
}

}  // namespace

std::string github_api_url(const Json& settings) { return member_or(settings, "api-url", std::string(kGithubCom)); }

std::shared_ptr<GithubApi> GithubApi::shared(const Json& settings) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<GithubApi>> clients;
  std::string identity;
  for (const char* key : {"api-url", "token", "app-id", "app-key"}) identity += dump_json(settings.value(key, Json()));
  const std::lock_guard lock(mutex);
  auto client = clients[identity].lock();
  if (!client) clients[identity] = client = std::make_shared<GithubApi>(settings);
  return client;
}

GithubApi::GithubApi(const Json& settings)
    : url_(github_api_url(settings)),
      write_interval_(member_or<int64_t>(settings, "write-interval", 1000)),
      login_(settings, throttle_) {}

HttpReply GithubApi::send(const std::string& repository, HttpRequest request, const ByteSink& sink) {
  if (!provider_settings::is_github_repository(repository)) {
    throw PoolError(quote(repository) + " is not a GitHub repository; write OWNER/NAME", std::nullopt);
  }
  const Values own_headers = request.headers;
  const auto attempt = [&] {
    request.headers = github_headers(login_.token_for(repository));
    request.headers.insert(request.headers.end(), own_headers.begin(), own_headers.end());
    return throttle_.send(request, sink);
  };
  HttpReply reply = attempt();
  if (reply.status == 401 && login_.forget(repository)) reply = attempt();
  if (reply.ok() || reply.status == 304) return reply;
  const std::string path = request.url.substr(0, request.url.find('?'));
  throw HttpError(reply.status,
                  fmt::format("GitHub answered {} to {} {}{}", failure_message(reply), request.method,
                              display_text(path.starts_with(url_) ? path.substr(url_.size()) : path),
                              advice_on_refusal(reply, login_.description())),
                  std::nullopt);
}

HttpReply GithubApi::get_page(const std::string& repository, const std::string& url) {
  HttpRequest request{.url = url};
  HttpReply known;
  {
    const std::lock_guard lock(mutex_);
    if (const auto page = pages_.find(url); page != pages_.end()) {
      page->second.used = ++uses_;
      known = page->second.reply;
      request.headers.emplace_back("If-None-Match", known.header("etag"));
    }
  }
  HttpReply reply = send(repository, std::move(request));
  if (reply.status == 304) return known;
  if (!reply.header("etag").empty()) remember(url, reply);
  return reply;
}

void GithubApi::remember(const std::string& url, const HttpReply& reply) {
  const std::lock_guard lock(mutex_);
  const auto drop = [&](auto page) {
    page_bytes_ -= page->second.reply.body.size() + kPageOverhead;
    pages_.erase(page);
  };
  if (const auto old = pages_.find(url); old != pages_.end()) drop(old);
  pages_[url] = {reply, ++uses_};
  page_bytes_ += reply.body.size() + kPageOverhead;
  while (page_bytes_ > kPageCacheBytes) {
    drop(std::ranges::min_element(pages_, {}, [](const auto& page) { return page.second.used; }));
  }
}

Json GithubApi::get(const std::string& repository, const std::string& path) {
  return reply_json(get_page(repository, url_ + "/repos/" + repository + path), "GitHub");
}

void GithubApi::for_each(const std::string& repository, const std::string& path, const std::string& member,
                         const std::function<bool(const Json&)>& visit) {
  std::set<std::string> seen;
  for (std::string url = url_ + "/repos/" + repository + path; !url.empty() && seen.insert(url).second;) {
    if (url_origin(url) != url_origin(url_)) {
      throw PoolError("GitHub's next page is on another host, which must not get the token; check `api-url`", {});
    }
    const HttpReply reply = get_page(repository, url);
    const Json page = reply_json(reply, "GitHub");
    if (!std::ranges::all_of(member.empty() ? page : page.at(member), visit)) return;
    url = next_link(reply.header("link"));
  }
}

void GithubApi::await_turn_to_write() {
  std::unique_lock lock(mutex_);
  const auto turn = std::max(next_write_, std::chrono::steady_clock::now());
  next_write_ = turn + write_interval_;
  lock.unlock();
  std::this_thread::sleep_until(turn);
}

Json GithubApi::post(const std::string& repository, const std::string& path, const Json& body) {
  return write("POST", repository, path, body);
}

Json GithubApi::patch(const std::string& repository, const std::string& path, const Json& body) {
  return write("PATCH", repository, path, body);
}

Json GithubApi::write(const char* method, const std::string& repository, const std::string& path, const Json& body) {
  if (!throttle_.status().contains("paused_until")) await_turn_to_write();
  const std::string url = url_ + "/repos/" + repository + path;
  return reply_json(send(repository, {.method = method, .url = url, .body = body.is_null() ? "" : dump_json(body)}),
                    "GitHub");
}

std::optional<std::vector<std::string>> GithubApi::annotations(const std::string& repository, const Json& job) {
  const std::string url = member_or<std::string>(job, "check_run_url", "");
  const std::string path = "/check-runs/" + url_encode(url.substr(url.rfind('/') + 1)) + "/annotations?per_page=100";
  std::vector<std::string> messages;
  try {
    for (const Json& note : get(repository, path)) messages.push_back(member_or<std::string>(note, "message", ""));
  } catch (const HttpError& error) {
    if (error.retry_after()) throw;
    return std::nullopt;
  }
  return messages;
}

void GithubApi::download(const std::string& repository, const std::string& path, const ByteSink& sink) {
  send(repository, {.url = url_ + "/repos/" + repository + path}, sink);
}

std::string next_link(std::string_view header) {
  const size_t relation = header.find("rel=\"next\"");
  const size_t end = header.rfind('>', relation);
  const size_t start = header.rfind('<', end);
  if (relation == header.npos || end == header.npos || start == header.npos) return "";
  return std::string(header.substr(start + 1, end - start - 1));
}

}  // namespace weft::pools
