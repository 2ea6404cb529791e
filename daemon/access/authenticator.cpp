#include "daemon/access/authenticator.hpp"

#include <array>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "daemon/base/refusal.hpp"
#include "daemon/store/sessions.hpp"

namespace weft::daemon {
namespace {

constexpr std::string_view kSessionPrefix = "wfs_";
constexpr std::string_view kNamedPrefix = "weft_";

std::string read_or_create_secret(const fs::path& file, const std::string& prefix) {
  std::string secret = fs::exists(file) ? std::string(trim(decode_text_file(read_file(file)))) : "";
  if (secret.empty()) {
    secret = prefix + random_hex(32);
    write_file(file, secret + "\n", true);
  }
  return secret;
}

}  // namespace

std::string to_string(Scope scope) {
  constexpr std::array<const char*, 5> kNames{"none", "read", "submit", "admin", "agent"};
  return kNames[static_cast<size_t>(scope)];
}

std::optional<Scope> parse_scope(const std::string& name) {
  for (const Scope scope : {Scope::read, Scope::submit, Scope::admin}) {
    if (to_string(scope) == name) return scope;
  }
  return std::nullopt;
}

Authenticator::Authenticator(const fs::path& data, Store& store)
    : store_(store),
      admin_token_(read_or_create_secret(data / "token", "weft_")),
      secret_(read_or_create_secret(data / "secret", "")) {}

void Authenticator::add_verifier(Verifier verifier) { verifiers_.push_back(std::move(verifier)); }

std::string Authenticator::sign(const std::string& text) const { return hmac_sha256_hex(secret_, text); }

std::string Authenticator::launch_token(const std::string& key) const { return "wfl_" + sign("launch " + key); }

std::string Authenticator::session_token(int64_t session, const std::string& key) const {
  const std::string name = std::string(kSessionPrefix) + std::to_string(session) + "_" + key;
  return name + "_" + sign(name);
}

// wfs_ID_KEY_SIGNATURE, or without the key from an agent that has outlived an upgrade.
std::optional<Caller> Authenticator::identify_agent(const std::string& bearer) {
  const auto parts = split(bearer, '_');
  const auto session = parse_integer(parts[1]);
  if (!session || !same_secret(parts.back(), sign(bearer.substr(0, bearer.rfind('_'))))) return std::nullopt;
  const auto key = parts.size() == 4 ? parts[2] : key_for_bare_token(*store_.read(), *session);
  if (!key) return std::nullopt;
  return Caller{.scope = Scope::agent, .name = "agent", .session = *session, .session_key = *key};
}

std::optional<Caller> Authenticator::identify(const std::string& bearer) {
  if (bearer.starts_with(kSessionPrefix)) return identify_agent(bearer);
  if (same_secret(bearer, admin_token_)) return Caller{.scope = Scope::admin, .name = "admin"};
  if (bearer.starts_with(kNamedPrefix)) {
    const auto token = token_with_digest(*store_.read(), sha256_hex(bearer));
    if (!token) return std::nullopt;
    return Caller{.scope = parse_scope(token->scope).value_or(Scope::read),
                  .name = token->name,
                  .repositories = token->repositories,
                  .pools = token->pools};
  }
  for (const auto& verify : verifiers_) {
    if (auto caller = verify(bearer)) return caller;
  }
  return std::nullopt;
}

bool Authenticator::is_own_token(const std::string& bearer) const {
  return bearer.starts_with(kSessionPrefix) || bearer.starts_with(kNamedPrefix) || same_secret(bearer, admin_token_);
}

std::string Authenticator::issue(const Caller& grant, std::optional<Time> expires_at) {
  std::string token = std::string(kNamedPrefix) + random_hex(32);
  const TokenRecord record{grant.name,  to_string(grant.scope), grant.repositories,
                           grant.pools, wall_clock(),           expires_at};
  store_.write([&](Database& database) {
    if (grant.name != "admin" && insert_token(database, record, sha256_hex(token))) return;
    throw InputError("a token named " + quote(grant.name) + " exists; revoke it, or choose another name");
  });
  return token;
}

void Authenticator::revoke(const std::string& name) {
  if (name == "admin") {
    throw Refusal(Refusal::Why::conflict,
                  "to replace the first token, remove the file `token` in the data folder and restart weftd");
  }
  store_.write([&](Database& database) {
    if (delete_token(database, name)) return;
    throw Refusal(Refusal::Why::not_found, "there is no token " + quote(name) + "; `weft tokens` lists them");
  });
}

std::string Authenticator::login_code(const Caller& caller) {
  const auto now = std::chrono::steady_clock::now();
  std::string code = random_hex(16);
  const std::lock_guard lock(mutex_);
  std::erase_if(logins_, [&](const auto& login) { return login.second.second < now; });
  logins_[sha256_hex(code)] = {caller, now + std::chrono::minutes(1)};
  return code;
}

std::optional<std::string> Authenticator::redeem(const std::string& code) {
  std::unique_lock lock(mutex_);
  auto login = logins_.extract(sha256_hex(code));
  lock.unlock();
  if (!login || login.mapped().second < std::chrono::steady_clock::now()) return std::nullopt;
  Caller grant = login.mapped().first;
  // A sign-in is named after its token, so that it ends with that one, by revocation or by age.
  Time expires_at = wall_clock() + std::chrono::hours(12);
  if (const auto parent = token_named(*store_.read(), grant.name)) {
    expires_at = std::min(expires_at, parent->expires_at.value_or(expires_at));
  } else if (grant.name != "admin") {
    return std::nullopt;
  }
  grant.name += kBrowserMark + random_hex(4);
  return issue(grant, expires_at);
}

bool Authenticator::sign_out(const Caller& caller) {
  if (caller.name.find(kBrowserMark) == std::string::npos) return false;
  revoke(caller.name);
  return true;
}

}  // namespace weft::daemon
