#pragma once

#include "common/pool_config.hpp"
#include "common/yaml.hpp"

namespace weft {

/// Reads the `pools` map of weftd.yml. Throws InputError with the place. Relative paths start at the file's folder.
std::vector<PoolConfig> parse_pools(const Yaml& pools);

}  // namespace weft
