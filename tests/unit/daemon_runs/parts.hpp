#pragma once

#include "common/text.hpp"
#include "daemon/runs/gate.hpp"
#include "daemon/services.hpp"
#include "tests/unit/scratch_folder.hpp"

namespace weft::daemon {

/// The daemon below its API, on a real database. Nothing is started, so no runner comes and no time passes.
struct Parts {
  static Config make_config() {
    const PoolConfig outside{.name = "outside", .kind = PoolKind::external, .sessions = 10};
    const PoolConfig tiny{.name = "tiny", .kind = PoolKind::external, .runner = {.cpus = 1}};
    const PoolConfig bare{.name = "bare", .kind = PoolKind::external, .agentless = true};
    return {.pools = {outside, tiny, bare}};
  }

  Parts() { restart(); }

  void restart() {
    services.reset();
    services.emplace(make_config(), folder.path, "http://weft", Post());
  }

  static RunRequest request(const std::string& tasks) {
    return {.submission = {.spec = "name: ci\ndefaults: {pool: outside}\ntasks: " + tasks}};
  }

  RunId submit(const std::string& tasks) { return services->submitter.submit(admin, request(tasks)).id; }
  RunRecord run(RunId id) { return require_run(*services->store.read(), id); }
  Gate gate(RunId id) { return judge_run(*services->store.read(), id); }
  JobId job(RunId id, const std::string& name) { return require_job_named(*services->store.read(), id, name); }

  struct Working {
    Caller agent;
    AttemptKey key;
  };

  /// Joins for the share that has this job, and takes its first.
  Working begin(RunId id, const std::string& name) {
    const Run planned = *load_run(*services->store.read(), id);
    const protocol::Join join{
        .instance = random_hex(4), .run = id, .share = planned.jobs[job(id, name) - planned.first_job].lane};
    const std::string token(trim(read_file(folder.path / "token")));
    const Caller agent = *services->authenticator.identify(services->agents.join(token, join).token);
    const auto next = services->agents.next(agent, {});
    return {agent, {next.job.value().job, next.job.value().attempt}};
  }

  void finish(const Working& working, State state = State::passed) {
    const protocol::Report report{.job = working.key.job, .attempt = working.key.attempt, .state = state};
    services->agents.next(working.agent, {.finished = report});
  }

  ScratchFolder folder;
  std::optional<Services> services;
  const Caller admin{.scope = Scope::admin, .name = "admin"};
};

/// Why the call was refused; nothing where it was not.
template <typename Call>
std::optional<Refusal::Why> refusal_of(const Call& call) {
  try {
    call();
    return std::nullopt;
  } catch (const Refusal& refusal) {
    return refusal.why();
  }
}

}  // namespace weft::daemon
