#include "daemon/access/permissions.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/base/refusal.hpp"

namespace weft::daemon {

void require_repository(const Caller& caller, const std::string& repository) {
  const auto matches = [&](const std::string& granted) {
    return granted == "*" || lower(granted) == lower(repository);
  };
  if (caller.scope == Scope::admin || std::ranges::any_of(caller.repositories, matches)) return;
  throw Refusal(Refusal::Why::forbidden,
                fmt::format("{} may not act on {}; it may on: {}", quote(caller.name),
                            repository.empty() ? "runs without a repository" : "the repository " + quote(repository),
                            caller.repositories.empty() ? "none" : join(caller.repositories, ", ")));
}

void require_pool(const Caller& caller, const PoolConfig& pool) {
  const auto has = [&](const std::string& name) { return std::ranges::count(caller.pools, name) > 0; };
  // A job on a local pool can read the daemon's own files, so no wildcard grants it.
  if (caller.scope == Scope::admin || has(pool.name) || (has("*") && !pool.abilities().on_daemon_machine)) return;
  throw Refusal(Refusal::Why::forbidden,
                fmt::format("{} may not use the pool {}; choose another, or have an admin grant it by name",
                            quote(caller.name), quote(pool.name)));
}

std::string implied_repository(const Caller& caller) {
  if (!caller.workflow_repository.empty()) return caller.workflow_repository;
  return caller.repositories.size() == 1 && caller.repositories[0] != "*" ? caller.repositories[0] : "";
}

std::string verified_repository(const Caller& caller, const std::string& named) {
  if (!caller.workflow_repository.empty()) {
    if (!named.empty() && lower(named) != lower(caller.workflow_repository)) {
      throw Refusal(Refusal::Why::forbidden,
                    fmt::format("a workflow of {} cannot submit for {}", caller.workflow_repository, quote(named)));
    }
    return caller.workflow_repository;
  }
  std::string repository = named.empty() ? implied_repository(caller) : named;
  require_repository(caller, repository);
  return repository;
}

}  // namespace weft::daemon
