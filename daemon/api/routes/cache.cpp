// The compile store: common/compile_protocol.hpp for agents, and what people see of it.
#include <fmt/format.h>

#include "common/compile_protocol.hpp"
#include "daemon/api/router.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

struct CacheCall {
  CacheScope scope;
  std::string key;
  CompileStore::Holder holder;
};

CacheCall read_cache_call(Services& services, const Call& call) {
  const Roster::Post post = services.agents.post_of(call.caller);
  if (post.attempt.job == 0 || post.attempt.job != call.id("job") || post.attempt.attempt != call.id("attempt"))
    throw ApiError(410, fmt::format("session {} does not carry that attempt", call.caller.session));
  const int64_t number = call.query_integer("holder", 0, 0, INT64_MAX);
  const std::string holder =
      number == 0 ? ""
                  : fmt::format("{}/{}/{}/{}", call.caller.session, post.attempt.job, post.attempt.attempt, number);
  // An agent renews its claims as often as it beats.
  return {services.cache_access.scope_for(post), call.part("key"), {holder, 4 * post.heartbeat}};
}

Response get_compile(Services& services, const Call& call) {
  const auto [scope, key, holder] = read_cache_call(services, call);
  CompileStore::Found found = services.cache.fetch(scope, key, holder);
  if (!found.entry) return {found.claimed_by_another ? protocol::kCompileClaimed : protocol::kCompileMissing};
  return {200,
          {{"Content-Type", "application/octet-stream"}, {protocol::kCompileDigestHeader, found.entry->sha256}},
          std::move(found.entry->bytes)};
}

Response put_compile(Services& services, const Call& call) {
  const CacheCall asked = read_cache_call(services, call);
  services.cache.put(asked.scope, asked.key, call.request.body, call.query("sha256").value_or(""));
  if (call.query("result") == "1") services.engine.roster().count_stored_compile(call.id("job"), call.caller.session);
  return {204};
}

Response renew_claim(Services& services, const Call& call) {
  const auto [scope, key, holder] = read_cache_call(services, call);
  services.cache.renew(scope, key, holder);
  return {204};
}

Response release_claim(Services& services, const Call& call) {
  const auto [scope, key, holder] = read_cache_call(services, call);
  services.cache.release(scope, key, holder);
  return {204};
}

Response get_cache(Services& services, const Call& /*call*/) {
  const CompileStore::Figures cache = services.cache.figures();
  Json repositories = Json::array();
  for (const auto& [owner, usage] : cache.owners)
    repositories.push_back({{"repository", owner}, {"entries", usage.entries}, {"bytes", usage.bytes}});
  return json_response({{"entries", cache.total.entries},
                        {"bytes", cache.total.bytes},
                        {"limit_bytes", cache.limit},
                        {"found", cache.found},
                        {"missing", cache.missing},
                        {"waits", cache.waits},
                        {"stored", cache.stored},
                        {"dropped", cache.dropped},
                        {"evicted", cache.removed.evicted},
                        {"damaged", cache.removed.damaged},
                        {"repositories", repositories}});
}

Response clear_cache(Services& services, const Call& call) {
  call.allow_queries({});
  const Json body = call.json({"repository"});
  const auto repository =
      body.contains("repository") ? std::optional(body["repository"].get<std::string>()) : std::nullopt;
  const EntryFolder::Usage removed = services.cache.entries().clear(repository);
  return json_response({{"entries", removed.entries}, {"bytes", removed.bytes}});
}

}  // namespace

void add_cache_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  const std::string entry = "/agent/jobs/{job}/{attempt}/compiles/{key}";
  routes.push_back({"GET", entry, Scope::agent, with(get_compile), Crew::cache, 0});
  routes.push_back({"PUT", entry, Scope::agent, with(put_compile), Crew::cache, protocol::kMostCompileBytes});
  routes.push_back({"PUT", entry + "/claim", Scope::agent, with(renew_claim), Crew::cache, 0});
  routes.push_back({"DELETE", entry + "/claim", Scope::agent, with(release_claim), Crew::cache, 0});
  routes.push_back({"GET", "/api/v1/cache", Scope::read, with(get_cache), Crew::report});
  routes.push_back({"POST", "/api/v1/cache/clear", Scope::admin, with(clear_cache), Crew::report});
}

}  // namespace weft::daemon
