#include "daemon/services.hpp"

#include "daemon/github/code_host.hpp"
#include "daemon/github/workflow_identity.hpp"
#include "daemon/operation/data_folder.hpp"

namespace weft::daemon {

Services::Services(Config settings, fs::path folder, const std::string& own_url, Post poster)
    : config(std::move(settings)),
      data(std::move(folder)),
      url(config.url.empty() ? own_url : config.url),
      post(std::move(poster)),
      code_host(github_code_host(config.github)),
      store(data / kDatabaseFile),
      authenticator(data, store),
      logs(data / "logs", config.limits.log, [this](AttemptKey key) { return stamp_of_attempt(*store.read(), key); }),
      artifacts(data / "artifacts", store, config.limits.artifacts),
      cache(data / "cache", config.cache_size),
      cache_access(store),
      engine(config.pools, config.retries, store, logs, changes),
      pools(config, data, url, {engine, authenticator, logs}),
      agents(engine, store, logs, pools, authenticator, changes),
      inputs(engine, store, artifacts.files()),
      submitter(config, store, engine, code_host),
      control(config, store, engine, inputs),
      executions(store, code_host),
      approvals(config.github, store, engine, changes, code_host.write_access),
      imports(config, data, store, changes),
      metrics(config, data, engine, cache),
      health(config, data, store, engine, pools) {
  authenticator.add_verifier(workflow_verifier(config));
}

}  // namespace weft::daemon
