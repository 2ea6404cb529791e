#include "client/api/api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "client/api/identity.hpp"
#include "client/api/own_daemon.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

// GitHub's tokens last five minutes.
constexpr auto kIdentityLife = std::chrono::minutes(2);
constexpr int kJobsPerPage = 10000;
constexpr Duration kDefaultPatience = std::chrono::minutes(5);
constexpr Duration kFirstPause{20};
constexpr Duration kLongestPause{500};

http::Url daemon_url(std::string_view text) {
  http::Url url = http::parse_url(text);
  while (url.target.ends_with('/')) url.target.pop_back();
  if (url.target.ends_with("/api/v1")) url.target.resize(url.target.size() - std::string_view("/api/v1").size());
  return url;
}

/// The words of a problem+json body, line by line; nothing for any other body.
std::optional<std::string> problem_text(const std::string& body) {
  const Json problem = Json::parse(body, nullptr, false);
  for (const char* key : {"detail", "title"}) {
    if (!problem.contains(key) || !problem[key].is_string()) continue;
    auto lines = split(problem[key].get<std::string>(), '\n');
    for (auto& line : lines) line = display_text(line);
    return join(lines, "\n");
  }
  return std::nullopt;
}

std::string after_page(const std::string& path, const Json& next) {
  return fmt::format("{}{}after={}", path, path.find('?') == std::string::npos ? '?' : '&',
                     url_encode(next.is_string() ? next.get<std::string>() : dump_json(next)));
}

}  // namespace

Api::Api(std::string_view url, std::string token) : Api(daemon_url(url), std::move(token)) {}
Api::Api(http::Url url, std::string token)
    : link_(std::make_unique<DaemonLink>(std::move(url))), token_(std::move(token)) {}

std::optional<Api> Api::open(bool start) {
  const auto url = environment("WEFT_URL");
  if (!url) {
    const fs::path home = weft_home();
    const auto daemon = start ? start_own_daemon(home) : find_own_daemon(home);
    if (!daemon) return std::nullopt;
    Api api(daemon->url, daemon->token);
    api.home_ = home;
    return api;
  }
  if (trim(*url).empty()) {
    throw UnreachableError(
        "WEFT_URL is set but empty, as a secret is in a fork's pull request; give it the daemon's address, or unset it "
        "to use a daemon of your own");
  }
  try {
    Api api(*url, std::string(trim(environment("WEFT_TOKEN").value_or(""))));
    if (api.token_.empty()) api.renew_at_ = Time();
    return api;
  } catch (const InputError& error) {
    throw UnreachableError(std::string("WEFT_URL: ") + error.what());
  }
}

Api Api::connect() { return *open(true); }
std::optional<Api> Api::connect_if_running() { return open(false); }

http::Response Api::send(http::Request request, int also) {
  if (renew_at_ && wall_clock() >= *renew_at_) {
    token_ = github_identity_token().value_or("");
    renew_at_ = wall_clock() + kIdentityLife;
  }
  request.target.insert(0, "/api/v1");
  if (!token_.empty()) request.headers.emplace_back("Authorization", "Bearer " + token_);
  request.on_headers = [this, inner = std::move(request.on_headers)](const http::Response& head) {
    ++answers_;
    if (inner) inner(head);
  };
  http::Response response = send_past_proxy(request);
  if (!response.ok() && response.status != also) refuse(response);
  return response;
}

http::Response Api::send_past_proxy(const http::Request& request) {
  const auto deadline = std::chrono::steady_clock::now() + patience_with_strangers();
  for (Duration pause = kFirstPause;; pause = std::min(pause * 2, kLongestPause)) {
    try {
      return link_->send(request);
    } catch (const ProxyError& error) {
      if (request.method == "POST" && !request.repeatable && error.may_have_arrived()) {
        throw UnreachableError(fmt::format("{}; the daemon may have carried out the request", error.what()));
      }
      if (std::chrono::steady_clock::now() >= deadline) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

void Api::refuse(const http::Response& response) const {
  const int status = response.status;
  const auto problem = problem_text(response.body);
  const std::string answer = fmt::format("{} answered HTTP {}{}", url(), status, problem ? ": " + *problem : "");
  if (status == 401 && token_.empty()) {
    const bool on_github = environment("GITHUB_ACTIONS") == "true";
    throw UnreachableError(fmt::format("{} needs a token; set WEFT_TOKEN{}", url(),
                                       on_github ? ", or give the job `permissions: {id-token: write}`" : ""));
  }
  if (status == 401 || status == 403) {
    throw UnreachableError(fmt::format("{} refuses the token: {}", url(), problem.value_or("no reason given")));
  }
  if (status == 408 || status == 429 || (status >= 502 && status <= 504)) throw http::TransportError(answer);
  if (status / 100 == 4 && problem) throw RefusedError(status, *problem);
  throw UnreachableError(answer);
}

Json Api::decode(const http::Response& response) const {
  if (response.status == 204) return Json::object();
  try {
    return parse_json(response.body, "the answer", JsonValues::any);
  } catch (const InputError&) {
    throw UnreachableError(url() + " did not answer in JSON; is WEFT_URL the address of a weftd?");
  }
}

Json Api::get(const std::string& path) { return decode(send({.target = path, .timeout = std::chrono::minutes(2)})); }

Json Api::post(const std::string& path, const Json& body) { return post_json(path, body, false); }
Json Api::post_repeatable(const std::string& path, const Json& body) { return post_json(path, body, true); }

Json Api::post_json(const std::string& path, const Json& body, bool repeatable) {
  const std::string text = dump_json(body);
  return decode(send({.method = "POST",
                      .target = path,
                      .headers = {{"Content-Type", "application/json"}},
                      .body = text,
                      .timeout = std::chrono::minutes(2),
                      .repeatable = repeatable}));
}

Json Api::remove(const std::string& path) { return decode(send({.method = "DELETE", .target = path})); }

Json Api::list(const std::string& path, const std::string& key, size_t limit) {
  Json items = Json::array();
  for (Json page = get(path);; page = get(after_page(path, page["next"]))) {
    for (auto& item : page[key]) {
      if (items.size() < limit) items.push_back(std::move(item));
    }
    if (items.size() >= limit || page["next"].is_null()) return items;
  }
}

int64_t Api::run_id(std::string_view run) {
  if (run == "last") {
    const Json newest = list("/runs?limit=1", "runs", 1);
    if (newest.empty()) throw InputError("there is no run yet; start one with `weft run`");
    return newest[0].at("id").get<int64_t>();
  }
  const auto id = parse_integer(run);
  if (!id || *id < 0)
    throw InputError(quote(run) + " is not a run; give its number, as `weft status` lists them, or `last`");
  return *id;
}

Json Api::run(std::string_view run) {
  const std::string path = fmt::format("/runs/{}?limit={}", run_id(run), kJobsPerPage);
  Json whole = get(path);
  while (!whole["next"].is_null()) {
    Json page = get(after_page(path, whole["next"]));
    for (auto& job : page["jobs"]) whole["jobs"].push_back(std::move(job));
    whole["next"] = page["next"];
  }
  whole.erase("next");
  return whole;
}

Json Api::job(std::string_view job) {
  if (const size_t slash = job.find('/'); slash != std::string_view::npos && slash + 1 < job.size()) {
    return get(fmt::format("/runs/{}/jobs/{}", run_id(job.substr(0, slash)), url_encode(job.substr(slash + 1))));
  }
  const auto id = parse_integer(job);
  if (!id || *id < 0)
    throw InputError(quote(job) + " is not a job; give its id or RUN/NAME, such as 12/wheel-3.12 or last/wheel-3.12");
  return get(fmt::format("/jobs/{}", *id));
}

void Api::find_own_again() {
  const auto daemon = own_daemon_was_stopped(*home_) ? find_own_daemon(*home_) : start_own_daemon(*home_);
  if (!daemon)
    throw UnreachableError("the daemon was shut down; `weft status --wait` starts it again, and its runs go on");
  link_->client().set_url(daemon->url);
  token_ = daemon->token;
}

void Api::persist(const std::function<void()>& call, const std::function<void(const std::string&)>& on_away) {
  using Clock = std::chrono::steady_clock;
  const Duration longest = chosen_patience().value_or(kDefaultPatience);
  std::optional<Clock::time_point> away_since;
  for (Duration pause = kFirstPause;; pause = std::min(pause * 2, kLongestPause)) {
    const uint64_t answers_before = answers_;
    try {
      call();
      return;
    } catch (const http::TransportError& error) {
      if (!away_since || answers_ != answers_before) {
        away_since = Clock::now();
        if (on_away) on_away(error.what());
      }
      if (Clock::now() - *away_since >= longest) {
        throw UnreachableError(fmt::format("gave up after {}: {}", format_duration(longest), error.what()));
      }
    }
    std::this_thread::sleep_for(pause);
    if (home_) find_own_again();
  }
}

void Api::interrupt() { link_->client().interrupt(); }
void Api::resume() { link_->client().resume(); }
std::string Api::url() const { return link_->url(); }
bool Api::is_loopback() const { return link_->client().url().is_loopback(); }

std::string query_string(const Values& values) {
  std::string query;
  for (const auto& [name, value] : values)
    query += (query.empty() ? "?" : "&") + url_encode(name) + "=" + url_encode(value);
  return query;
}

}  // namespace weft::client
