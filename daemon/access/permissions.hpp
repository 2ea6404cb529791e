#pragma once

#include "common/pool_config.hpp"
#include "daemon/access/caller.hpp"

/// What a caller may act on. Each `require_` throws Refusal with the way to get it.
namespace weft::daemon {

void require_repository(const Caller& caller, const std::string& repository);
void require_pool(const Caller& caller, const PoolConfig& pool);

/// The only repository that the caller may act on; empty where it has several.
std::string implied_repository(const Caller& caller);

/// The repository that a caller's run belongs to: its workflow's, or one that its token may name.
std::string verified_repository(const Caller& caller, const std::string& named);

}  // namespace weft::daemon
