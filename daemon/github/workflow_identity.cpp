#include "daemon/github/workflow_identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "common/text.hpp"
#include "daemon/base/refusal.hpp"
#include "runners/pools/github/oidc.hpp"

namespace weft::daemon {
namespace {

// A worker runs other people's jobs, and any of them could ask GitHub for the worker's token.
bool is_worker(const Config& config, const GithubRepository& repository, const std::string& workflow) {
  const auto dispatches_it = [&](const PoolConfig& pool) {
    return lower(pools::text_member(pool.settings, "repository")) == lower(repository.name) &&
           pools::text_member(pool.settings, "workflow") == workflow;
  };
  return workflow == "weft-worker.yml" || std::ranges::any_of(config.pools, dispatches_it);
}

Caller caller_of_workflow(const Config& config, const pools::WorkflowIdentity& identity) {
  const auto& known = config.github.repositories;
  const auto repository = std::ranges::find_if(
      known, [&](const auto& one) { return one.id != 0 && std::to_string(one.id) == identity.repository_id; });
  if (repository == known.end()) {
    throw Refusal(Refusal::Why::unauthenticated,
                  fmt::format("workflows of {} with the id {} are not admitted; add both to "
                              "`github.repositories` in weftd.yml",
                              quote(identity.repository), quote(identity.repository_id)));
  }
  if (is_worker(config, *repository, identity.workflow)) {
    throw Refusal(Refusal::Why::forbidden, "a worker's OIDC token is good only for joining its session");
  }
  if (!repository->workflows.empty() && std::ranges::count(repository->workflows, identity.workflow) == 0) {
    throw Refusal(Refusal::Why::forbidden,
                  fmt::format("the workflow {} is not among the `workflows` of {} in weftd.yml",
                              quote(identity.workflow), repository->name));
  }
  return {.scope = Scope::submit,
          .name = "github:" + repository->name,
          .repositories = {repository->name},
          .pools = repository->pools,
          .workflow_repository = repository->name,
          .workflow_actor = identity.actor,
          .workflow_event = identity.event,
          .workflow_ref = identity.ref,
          .workflow_is_public = identity.is_public};
}

}  // namespace

Authenticator::Verifier workflow_verifier(const Config& config) {
  const bool admits_any = std::ranges::any_of(config.github.repositories, [](const auto& one) { return one.id != 0; });
  const auto verifier = std::make_shared<pools::OidcVerifier>(config.github.access);
  return [&config, admits_any, verifier](const std::string& bearer) {
    if (!admits_any && pools::parse_jwt(bearer)) {
      throw Refusal(Refusal::Why::unauthenticated,
                    "this daemon takes no OIDC tokens; add the repository and its `id` to `github.repositories`");
    }
    try {
      const auto identity = verifier->verify(bearer);
      return identity ? std::optional(caller_of_workflow(config, *identity)) : std::nullopt;
    } catch (const pools::IdentityRefused& refusal) {
      throw Refusal(Refusal::Why::unauthenticated, refusal.what());
    }
  };
}

}  // namespace weft::daemon
