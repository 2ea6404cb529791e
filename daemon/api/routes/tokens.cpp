#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/api/router.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/runs/source.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

Json token_view(const TokenRecord& token) {
  return {{"name", token.name},
          {"scope", token.scope},
          {"repositories", token.repositories},
          {"pools", token.pools},
          {"created_at", shown(token.created_at)},
          {"expires_at", shown(token.expires_at)}};
}

Caller read_grant(const Config& config, const Json& body) {
  Caller grant{.name = member_or<std::string>(body, "name", "")};
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  if (grant.name.empty() || grant.name.size() > 64 || !std::ranges::all_of(grant.name, is_plain)) {
    throw InputError("the token's name is " + quote(grant.name) + "; use up to 64 letters, digits, dots, - and _");
  }
  const auto scope = member_or<std::string>(body, "scope", "read");
  grant.scope = parse_scope(scope).value_or(Scope::anyone);
  if (grant.scope == Scope::anyone)
    throw InputError(fmt::format("the scope is {}; {}", quote(scope), suggest(scope, {"read", "submit", "admin"})));
  grant.repositories = member_or(body, "repositories", std::vector<std::string>());
  grant.pools = member_or(body, "pools", std::vector<std::string>());
  if (grant.scope != Scope::submit) {
    if (grant.repositories.empty() && grant.pools.empty()) return grant;
    throw InputError("repositories and pools limit only the scope submit; leave them out, or use that scope");
  }
  for (const auto& pool : grant.pools) {
    if (pool == "*" || config.find_pool(pool) != nullptr) continue;
    throw InputError(fmt::format("there is no pool {}; {}", quote(pool), suggest(pool, config.pool_names())));
  }
  for (const auto& repository : grant.repositories) {
    if (repository == "*" || (is_repository(repository) && repository.find('*') == std::string::npos)) continue;
    throw InputError("each repository must be OWNER/NAME, a git URL with no password, or * alone for all");
  }
  if (grant.repositories.empty()) grant.repositories = {"*"};
  if (grant.pools.empty()) grant.pools = {"*"};
  return grant;
}

Response post_token(Services& services, Call& call) {
  const Json body = call.json({"name", "scope", "repositories", "pools", "expires_in"});
  const Caller grant = read_grant(services.config, body);
  const auto life = member_or<std::string>(body, "expires_in", "");
  const std::string token = services.authenticator.issue(
      grant, life.empty() ? std::nullopt : std::optional(wall_clock() + parse_duration(life)));
  const auto stored = token_named(*services.store.read(), grant.name);
  Json view = stored ? token_view(*stored) : Json::object();
  view["token"] = token;
  return json_response(view, 201);
}

Response get_tokens(Services& services, Call& /*call*/) {
  return json_response({{"tokens", list_of(list_tokens(*services.store.read()), token_view)}, {"next", nullptr}});
}

Response revoke_token(Services& services, Call& call) {
  services.authenticator.revoke(call.part("name"));
  return json_response({{"name", call.part("name")}, {"revoked", true}});
}

Response get_whoami(Services& /*services*/, Call& call) {
  if (call.caller.scope == Scope::anyone) return json_response({{"name", nullptr}, {"scope", "read"}});
  return json_response({{"name", call.caller.name}, {"scope", to_string(call.caller.scope)}});
}

Response post_login(Services& services, Call& call) {
  if (call.caller.scope == Scope::anyone) throw ApiError(401, "signing a browser in needs a token");
  const std::string code = services.authenticator.login_code(call.caller);
  return json_response({{"code", code}, {"url", services.url + "/#/login/" + code}}, 201);
}

Response post_redeem(Services& services, Call& call) {
  const auto token = services.authenticator.redeem(member_or<std::string>(call.json({"code"}), "code", ""));
  if (!token) throw ApiError(401, "the sign-in link was used already or is over a minute old; run `weft open` again");
  return json_response({{"token", *token}});
}

Response post_logout(Services& services, Call& call) {
  return json_response({{"revoked", services.authenticator.sign_out(call.caller)}});
}

}  // namespace

void add_tokens_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  routes.push_back({"GET", "/api/v1/tokens", Scope::admin, with(get_tokens)});
  routes.push_back({"POST", "/api/v1/tokens", Scope::admin, with(post_token), Crew::commit});
  routes.push_back({"DELETE", "/api/v1/tokens/{name}", Scope::admin, with(revoke_token), Crew::commit});
  routes.push_back({"GET", "/api/v1/whoami", Scope::read, with(get_whoami)});
  routes.push_back({"POST", "/api/v1/logins", Scope::read, with(post_login)});
  routes.push_back({"POST", "/api/v1/logout", Scope::read, with(post_logout), Crew::commit});
  routes.push_back({"POST", "/api/v1/logins/redeem", Scope::anyone, with(post_redeem), Crew::commit});
}

}  // namespace weft::daemon
