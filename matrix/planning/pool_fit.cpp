#include "matrix/planning/pool_fit.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace weft::matrix {
namespace {

std::optional<Objection> missing_secret(const PoolConfig& pool, const Work& work) {
  for (const std::string& secret : work.secrets) {
    if (std::ranges::count(pool.secrets, secret) != 0) continue;
    return Objection{Objection::Key::secrets,
                     fmt::format("it does not list the secret {}{}", quote(secret),
                                 pool.secrets.empty() ? "" : "; " + suggest(secret, pool.secrets)),
                     "add the name to the pool's `secrets` in weftd.yml"};
  }
  return std::nullopt;
}

std::optional<Objection> missing_agent(const Work& work, bool gets_files) {
  using enum Objection::Key;
  const auto only_an_agent_can = [](Objection::Key key, std::string_view deed) {
    return Objection{key, fmt::format("it is agentless, and only an agent can {}", deed),
                     "remove that key, or use a pool with an agent"};
  };
  if (!work.artifacts.empty()) return only_an_agent_can(artifacts, "keep `artifacts`");
  if (!work.keep.empty()) return only_an_agent_can(keep, "`keep` a failed job's files");
  if (!work.container.image.empty()) return only_an_agent_can(container, "run a job in a `container`");
  if (work.stall) return only_an_agent_can(stall, "watch for a `stall`");
  if (!work.rescue.empty()) return only_an_agent_can(rescue, "`rescue` a job");
  if (work.kill_after) return only_an_agent_can(kill_after, "wait for `kill-after`");
  if (work.cache != CacheUse::off)
    return only_an_agent_can(cache, "serve the compile store for `cache`, `resume` and `spread`");
  if (gets_files) return only_an_agent_can(needs, "fetch the artifacts of `needs`");
  return std::nullopt;
}

std::optional<Objection> missing_resource(const Resources& runner, const Resources& wanted) {
  using enum Objection::Key;
  const auto lacks = [](Objection::Key key, std::string_view name, const std::string& need, const std::string& has) {
    return Objection{key, fmt::format("the job needs {}, and the runner has {}", need, has),
                     fmt::format("lower the task's `{0}`, or raise the pool's `{0}` in weftd.yml", name)};
  };
  if (wanted.gpus > runner.gpus) return lacks(gpus, "gpus", counted(wanted.gpus, "GPU"), std::to_string(runner.gpus));
  if (runner.cpus != 0 && wanted.cpus > runner.cpus) {
    return lacks(cpus, "cpus", counted(wanted.cpus, "CPU"), std::to_string(runner.cpus));
  }
  if (runner.memory != 0 && wanted.memory > runner.memory) {
    return lacks(memory, "memory", format_size(wanted.memory) + " of memory", format_size(runner.memory));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Objection> objection_to(const PoolConfig& pool, const PlannedJob& job, bool gets_files) {
  std::optional<Objection> objection = missing_secret(pool, *job.work);
  if (!objection && pool.agentless) objection = missing_agent(*job.work, gets_files);
  if (!objection) objection = missing_resource(pool.runner, job.rules->resources);
  return objection;
}

}  // namespace weft::matrix
