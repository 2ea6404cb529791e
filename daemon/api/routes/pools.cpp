#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/api/router.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/services.hpp"
#include "daemon/store/sessions.hpp"

namespace weft::daemon {
namespace {

constexpr int64_t kRecentSessions = 200;

Json pool_view(Services& services, const PoolConfig& pool) {
  const auto stated = [](auto value) { return value > 0 ? Json(value) : Json(); };
  const Scheduler::Load load = services.engine.roster().load(pool.name);
  const auto recent = ended_sessions(*services.store.read(), pool.name, kRecentSessions);
  Json losses = Json::array();
  for (const Session& session : recent) {
    if (!session.lost) continue;
    losses.push_back({{"session", session.id},
                      {"run", session.run},
                      {"reason", shown(session.reason)},
                      {"ended_at", shown(session.ended_at)}});
  }
  pools::Pool* provider = services.pools.find(pool.name);
  return {{"name", pool.name},
          {"kind", to_string(pool.kind)},
          {"sessions", pool.sessions},
          {"open_sessions", load.open},
          {"waiting_jobs", load.waiting_jobs},
          {"cap_seconds", pool.cap ? Json(to_seconds(*pool.cap)) : Json()},
          {"cpus", stated(pool.runner.cpus)},
          {"memory_bytes", stated(pool.runner.memory)},
          {"gpus", stated(pool.runner.gpus)},
          {"price_per_minute", stated(pool.price_per_minute)},
          {"agentless", pool.agentless},
          {"recent_sessions", recent.size()},
          {"lost_sessions", losses.size()},
          {"losses", losses},
          {"status", provider != nullptr ? provider->status() : Json::object()}};
}

Response get_pools(Services& services) {
  Json pools = Json::array();
  for (const auto& pool : services.config.pools) pools.push_back(pool_view(services, pool));
  return json_response({{"pools", pools}, {"next", nullptr}});
}

Response check_pool(Services& services, const std::string& name) {
  if (services.config.find_pool(name) == nullptr) {
    throw ApiError(404,
                   fmt::format("there is no pool {}; {}", quote(name), suggest(name, services.config.pool_names())));
  }
  std::vector<pools::Check> checks;
  try {
    if (pools::Pool* pool = services.pools.find(name)) checks = pool->check();
  } catch (const pools::PoolError& error) {
    checks.push_back({false, error.what()});
  }
  Json results = Json::array();
  for (const auto& check : checks) results.push_back({{"passed", check.passed}, {"text", check.text}});
  return json_response(
      {{"pool", name}, {"passed", std::ranges::all_of(checks, &pools::Check::passed)}, {"checks", results}});
}

}  // namespace

void add_pools_routes(Routes& routes, Services& services) {
  routes.push_back({"GET", "/api/v1/pools", Scope::read, [&](Call&) { return get_pools(services); }});
  routes.push_back({"POST", "/api/v1/pools/{name}/check", Scope::admin,
                    [&](Call& call) { return check_pool(services, call.part("name")); }, Crew::provider});
}

}  // namespace weft::daemon
