#include "runners/pools/provider/dispatch_pool.hpp"

#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "runners/pools/provider/agentless.hpp"
#include "runners/pools/provider/ending.hpp"
#include "runners/pools/provider/http.hpp"

namespace weft::pools {
namespace {

// GitHub takes 65,535 characters for all inputs together.
constexpr size_t kLargestJobInput = 64'000;
constexpr size_t kShortestSecret = 16;

bool names_repository(const std::string& source, const std::string& repository) {
  const std::string name = lower(source.ends_with(".git") ? source.substr(0, source.size() - 4) : source);
  return !repository.empty() && (name == lower(repository) || name == "https://github.com/" + lower(repository));
}

bool is_loopback_url(const std::string& url) {
  const std::string origin = url_origin(url);
  const auto has = [&](std::string_view host) { return origin.find(host) != std::string::npos; };
  return has("://127.") || has("://localhost:") || has("://[::1]") || has("://0.0.0.0");
}

}  // namespace

DispatchPool::DispatchPool(PoolConfig config, const Host& host)
    : config_(std::move(config)), daemon_url_(host.url), secret_(Credential::from(config_.settings, "secret")) {
  require_credential(config_, [&] {
    if (!secret_ || secret_->token().size() >= kShortestSecret) return;
    throw PoolError(secret_->source() + " holds a secret that is easy to guess; use `openssl rand -hex 32`", {});
  });
}

Json DispatchPool::worker_inputs(const Launch& launch) const {
  Json inputs = {{"session", launch.key}};
  const Source& source = launch.source;
  // The worker has a credential for its own repository. An agent fetches any other itself.
  if (names_repository(source.repository, setting("repository"))) {
    inputs["commit"] = source.commit;
  } else if (config_.agentless && !source.repository.empty()) {
    throw PoolError(fmt::format("the agentless pool {} can check out only its own `repository`, and not {}",
                                config_.name, quote(source.repository)),
                    std::nullopt);
  }
  if (!launch.job) return inputs;
  std::string job;
  try {
    job = base64_encode(agentless_script(*launch.job, config_));
  } catch (const InputError& error) {
    throw PoolError(error.what(), std::nullopt);
  }
  if (job.size() > kLargestJobInput) {
    throw PoolError(fmt::format("the scripts and values of {} are over the {} that a dispatch can carry; move the "
                                "scripts into files of the repository",
                                launch.job->name, format_size(kLargestJobInput / 4 * 3)),
                    std::nullopt);
  }
  inputs["job"] = job;
  return inputs;
}

bool DispatchPool::admits(const Launch& /*launch*/, const Handle& /*handle*/, const std::string& bearer) {
  return secret_ && same_secret(bearer, secret_->token());
}

std::string DispatchPool::setting(std::string_view key, const std::string& fallback) const {
  return member_or(config_.settings, key, fallback);
}

std::optional<int64_t> DispatchPool::worker_minutes(const Launch& launch) const {
  const auto limit = timeout_before_cap(launch, config_) ? launch.job->work.timeout : config_.cap;
  return limit ? std::optional(std::chrono::ceil<std::chrono::minutes>(*limit).count()) : std::nullopt;
}

bool DispatchPool::is_past_listing(const Launch& launch) const {
  return wall_clock() - launch.created_at > 8 * config_.poll;
}

bool DispatchPool::add_check(std::vector<Check>& checks, const std::function<std::string()>& step) {
  try {
    checks.push_back({true, step()});
  } catch (const PoolError& error) {
    checks.push_back({false, error.what()});
  } catch (const Json::exception&) {
    checks.push_back({false, "the provider's reply has an unknown shape; check `api-url`"});
  }
  return checks.back().passed;
}

void DispatchPool::check_daemon_url(std::vector<Check>& checks, const std::string& api_url) const {
  if (config_.agentless || is_loopback_url(api_url)) return;
  const bool reachable = !daemon_url_.empty() && !is_loopback_url(daemon_url_);
  checks.push_back({reachable, reachable ? "the worker's WEFT_URL must be " + daemon_url_
                                         : "runners have no address to call; set `url` in weftd.yml, or `agentless`"});
}

void require_credential(const PoolConfig& pool, const std::function<void()>& load) {
  try {
    load();
  } catch (const PoolError& error) {
    throw InputError(pool.place, fmt::format("the pool {}: {}", quote(pool.name), error.what()));
  }
}

std::optional<Time> time_member(const Json& object, std::string_view key) {
  return parse_time(member_or<std::string>(object, key, ""));
}

double seconds_between(const Json& object, std::string_view start, std::string_view end) {
  const auto from = time_member(object, start);
  const auto to = time_member(object, end);
  return from && to ? std::max(0.0, to_seconds(*to - *from)) : 0;
}

}  // namespace weft::pools
