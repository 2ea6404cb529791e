#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/api/router.hpp"
#include "daemon/runs/columns.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

const Columns kLossColumns{
    {"session", "id"},
    {"run", "run"},
    {"reason", "reason", Columns::As::text_or_null},
    {"ended_at", "ended_at", Columns::As::time},
};

constexpr std::string_view kRecentSessions =
    "FROM (SELECT id, run, lost, reason, ended_at FROM sessions WHERE pool = ? AND ended_at IS NOT NULL "
    "ORDER BY id DESC LIMIT 200) ";

Json pool_view(Services& services, const PoolConfig& pool) {
  const auto stated = [](auto value) { return value > 0 ? Json(value) : Json(); };
  Scheduler::Load load;
  services.engine.inspect([&](const Scheduler& scheduler) { load = scheduler.load(pool.name); });
  const auto database = services.store.read();
  const std::string recent(kRecentSessions);
  Json losses = Json::array();
  Rows lost = database->query(kLossColumns.select(recent + "WHERE lost ORDER BY id DESC"), pool.name);
  while (lost.next()) losses.push_back(kLossColumns.read(lost));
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
          {"recent_sessions", database->integer("SELECT count(*) " + recent, pool.name)},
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
  Json shown = Json::array();
  for (const auto& check : checks) shown.push_back({{"passed", check.passed}, {"text", check.text}});
  return json_response(
      {{"pool", name}, {"passed", std::ranges::all_of(checks, &pools::Check::passed)}, {"checks", shown}});
}

}  // namespace

void add_pools_routes(Routes& routes, Services& services) {
  routes.push_back({"GET", "/api/v1/pools", Scope::read, [&](Call&) { return get_pools(services); }});
  routes.push_back({"POST", "/api/v1/pools/{name}/check", Scope::admin,
                    [&](Call& call) { return check_pool(services, call.part("name")); }});
}

}  // namespace weft::daemon
