// A fork's pull request cannot sign in. It may still learn which pools are a workflow's own runners, and their limits,
// so that it can plan without the daemon.
#include "daemon/api/router.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

// As weftd.yml has them.
Json external_pools(const std::vector<PoolConfig>& pools) {
  Json listed = Json::object();
  for (const PoolConfig& pool : pools) {
    if (pool.kind != PoolKind::external) continue;
    Json& keys = listed[pool.name] = {{"kind", "external"}};
    if (pool.cap) keys["cap"] = std::to_string(pool.cap->count()) + "ms";
    if (pool.runner.cpus > 0) keys["cpus"] = pool.runner.cpus;
    if (pool.runner.gpus > 0) keys["gpus"] = pool.runner.gpus;
    if (pool.runner.memory > 0) keys["memory"] = std::to_string(pool.runner.memory) + "B";
  }
  return listed;
}

}  // namespace

void add_agent_pools_routes(Routes& routes, Services& services) {
  routes.push_back({"GET", "/agent/pools", Scope::anyone,
                    [&](Call&) { return json_response(external_pools(services.config.pools)); }});
}

}  // namespace weft::daemon
