#include "runners/pools/github/oidc.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "runners/pools/github/github_api.hpp"

namespace weft::pools {
namespace {

constexpr double kClockSlackSeconds = 60;
constexpr auto kKeyLifetime = std::chrono::hours(1);
// Anyone can send a token that names an unknown key, and must not be able to make us flood the issuer.
constexpr auto kKeyFetchInterval = std::chrono::seconds(5);

std::string issuer_of(const Json& settings) {
  if (settings.contains("oidc-issuer")) return settings["oidc-issuer"];
  const std::string api = github_api_url(settings);
  if (api == kGithubCom) return "https://token.actions.githubusercontent.com";
  return api.substr(0, api.find('/', api.find("//") + 2)) + "/_services/token";  // Enterprise Server
}

Json fetch_issuer_document(const std::string& url) {
  const HttpReply reply = send_http({.url = url, .headers = {{"Accept", "application/json"}}});
  if (reply.ok()) return reply_json(reply, "the OIDC issuer");
  throw PoolError(fmt::format("{} answered {}; check `oidc-issuer`", display_text(url), reply.status),
                  kKeyFetchInterval);
}

void check_audience_and_times(const Json& claims, const std::string& wanted) {
  const Json audience = claims.value("aud", Json());
  if (audience != wanted && !(audience.is_array() && std::ranges::count(audience, Json(wanted)) != 0)) {
    throw IdentityRefused(fmt::format(
        "the OIDC token is for another audience; ask for it with audience={0}, or set WEFT_OIDC_AUDIENCE={0}", wanted));
  }
  const double now = to_seconds(wall_clock().time_since_epoch());
  const Json expiry = claims.value("exp", Json());
  const Json start = claims.value("nbf", Json(0));
  if (!expiry.is_number() || expiry.get<double>() + kClockSlackSeconds < now) {
    throw IdentityRefused("the OIDC token has expired; ask for a new one before each call");
  }
  if (!start.is_number() || start.get<double>() - kClockSlackSeconds > now) {
    throw IdentityRefused("the OIDC token is not valid yet; check the daemon's clock");
  }
}

// From "OWNER/NAME/.github/workflows/FILE@REF".
std::string workflow_file(const std::string& reference) {
  const std::vector<std::string> parts = split(reference, '/');
  return parts.size() < 5 ? "" : parts[4].substr(0, parts[4].rfind('@'));
}

}  // namespace

OidcVerifier::OidcVerifier(const Json& settings)
    : issuer_(issuer_of(settings)), audience_(member_or<std::string>(settings, "oidc-audience", "weft")) {}

size_t OidcVerifier::refresh_keys() {
  const std::string url = text_member(fetch_issuer_document(issuer_ + "/.well-known/openid-configuration"), "jwks_uri");
  if (!url.starts_with("https://") && url_origin(url) != url_origin(issuer_)) {
    throw PoolError(issuer_ + " names no safe address for its keys; check `oidc-issuer`", kKeyFetchInterval);
  }
  std::map<std::string, RsaKey> keys;
  for (const Json& jwk : member_or(fetch_issuer_document(url), "keys", Json::array())) {
    if (RsaKey key = read_public_key(jwk)) keys[text_member(jwk, "kid")] = std::move(key);
  }
  const std::lock_guard lock(mutex_);
  keys_ = std::move(keys);
  fetched_at_ = std::chrono::steady_clock::now();
  return keys_.size();
}

RsaKey OidcVerifier::key_named(const std::string& id) {
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  const bool known = keys_.contains(id);
  const bool wanted = !known || now - *fetched_at_ > kKeyLifetime;
  if (wanted && (!tried_at_ || now - *tried_at_ > kKeyFetchInterval)) {
    tried_at_ = now;
    lock.unlock();
    try {
      refresh_keys();
    } catch (const PoolError&) {
      if (!known) throw;  // an old key is better than none while the issuer is away
    }
    lock.lock();
  }
  if (keys_.contains(id)) return keys_[id];
  if (!fetched_at_ || *fetched_at_ < *tried_at_) {
    throw PoolError("the keys of " + issuer_ + " are not here yet", kKeyFetchInterval);
  }
  return nullptr;
}

std::optional<WorkflowIdentity> OidcVerifier::verify(const std::string& bearer) {
  const auto token = parse_jwt(bearer);
  if (!token) return std::nullopt;
  const auto claim = [&](std::string_view name) { return text_member(token->claims, name); };
  if (claim("iss") != issuer_) {
    throw IdentityRefused(fmt::format("the OIDC token's issuer is {}, and not {}", quote(claim("iss")), issuer_));
  }
  if (!token->is_signed_by(key_named(text_member(token->header, "kid")))) {
    throw IdentityRefused("the OIDC token's signature is not its issuer's");
  }
  check_audience_and_times(token->claims, audience_);
  return WorkflowIdentity{.repository = claim("repository"),
                          .repository_id = claim("repository_id"),
                          .run_id = claim("run_id"),
                          .workflow = workflow_file(claim("workflow_ref")),
                          .actor = claim("actor"),
                          .event = claim("event_name"),
                          .ref = claim("ref"),
                          .is_public = claim("repository_visibility") == "public"};
}

}  // namespace weft::pools
