#include "daemon/sessions/pools.hpp"

#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/sessions/driver.hpp"

namespace weft::daemon {
namespace {

void add_credential_variables(const Json& settings, std::vector<std::string>& names) {
  for (const auto& value : settings) {
    if (value.is_object() && value.contains("env")) names.push_back(value.at("env"));
  }
}

// A local job is the daemon's child, and must not find the providers' credentials in its environment.
std::vector<std::string> credential_variables(const Config& config) {
  std::vector<std::string> names{"WEFT_TOKEN", "WEFT_URL", "WEFT_POOL_SECRET"};
  for (const auto& pool : config.pools) add_credential_variables(pool.settings, names);
  add_credential_variables(config.github.access, names);
  return names;
}

}  // namespace

fs::path agent_program(const Config& config) {
  return config.agent.empty() ? fs::read_symlink("/proc/self/exe").parent_path() / "weft" : config.agent;
}

Source source_for(const PoolConfig& pool, Source source) {
  if (!pool.abilities().sees_daemon_folders) source.directory.clear();
  if (!source.directory.empty() || source.commit.empty()) return {.directory = source.directory};
  return source;
}

Pools::Pools(const Config& config, const fs::path& data, const std::string& url, DriverPeers peers)
    : engine_(peers.engine) {
  const pools::Host host{data, agent_program(config), url, {}, credential_variables(config)};
  for (const auto& pool : config.pools) {
    if (pool.abilities().starts_runners) drivers_[pool.name] = std::make_unique<PoolDriver>(pool, host, peers);
  }
  engine_.listen([this](const Scheduler& scheduler, const Effects& effects) {
    for (const auto& action : effects.actions) {
      const Session& session = *scheduler.find_session(action.session);
      const auto driver = drivers_.find(session.pool);
      if (driver != drivers_.end()) driver->second->act(scheduler, session, action.kind);
    }
  });
}

Pools::~Pools() = default;

void Pools::start() {
  std::vector<SessionId> orphans;
  engine_.inspect([&](const Scheduler& scheduler) {
    for (const auto& [id, session] : scheduler.sessions()) {
      if (const auto driver = drivers_.find(session.pool); driver != drivers_.end()) {
        driver->second->adopt(scheduler, session);
      } else if (scheduler.find_pool(session.pool) == nullptr) {
        orphans.push_back(id);
      }
    }
  });
  engine_.apply([&](Scheduler& scheduler) {
    for (const SessionId id : orphans) {
      scheduler.runner_ended(id, Cause::runner_lost, "its pool is no longer in weftd.yml", true);
    }
  });
  for (auto& [name, driver] : drivers_) {
    if (const std::string missing = driver->pool().unfinished(); !missing.empty()) {
      spdlog::warn("the pool {} cannot start runners: {}", quote(name), missing);
    }
    driver->start();
  }
}

void Pools::stop() {
  for (auto& [name, driver] : drivers_) driver->stop();
}

pools::Pool* Pools::find(const std::string& name) {
  const auto driver = drivers_.find(name);
  return driver == drivers_.end() ? nullptr : &driver->second->pool();
}

void Pools::changed(const std::string& key_or_handle) {
  for (auto& [name, driver] : drivers_) driver->changed(key_or_handle);
}

std::optional<SessionId> Pools::admit(const std::string& key, const std::string& bearer) {
  for (auto& [name, driver] : drivers_) {
    if (const auto id = driver->admit(key, bearer)) return id;
  }
  return std::nullopt;
}

}  // namespace weft::daemon
