#include "runners/pools/pool.hpp"

#include "runners/pools/azure/azure_pool.hpp"
#include "runners/pools/github/github_pool.hpp"
#include "runners/pools/local/local_pool.hpp"
#include "runners/pools/slurm/slurm_pool.hpp"

namespace weft::pools {

std::unique_ptr<Pool> make_pool(const PoolConfig& config, const Host& host) {
  switch (config.kind) {
    case PoolKind::local: return make_local_pool(config, host);
    case PoolKind::github:
    case PoolKind::namespace_cloud: return make_github_pool(config, host);
    case PoolKind::azure: return make_azure_pool(config, host);
    case PoolKind::slurm: return make_slurm_pool(config, host);
    case PoolKind::external: break;
  }
  return nullptr;
}

}  // namespace weft::pools
