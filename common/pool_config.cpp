#include "common/pool_config.hpp"

namespace weft {

std::string to_string(PoolKind kind) {
  switch (kind) {
    case PoolKind::local: return "local";
    case PoolKind::github: return "github";
    case PoolKind::namespace_cloud: return "namespace";
    case PoolKind::azure: return "azure";
    case PoolKind::slurm: return "slurm";
    case PoolKind::external: return "external";
  }
  return {};
}

PoolAbilities PoolConfig::abilities() const {
  return {.starts_runners = kind != PoolKind::external,
          .on_daemon_machine = kind == PoolKind::local,
          .sees_daemon_folders = kind == PoolKind::local || kind == PoolKind::slurm,
          .sizes_each_session = kind == PoolKind::slurm};
}

}  // namespace weft
