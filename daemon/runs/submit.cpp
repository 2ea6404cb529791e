#include "daemon/runs/submit.hpp"

#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "daemon/access/permissions.hpp"
#include "daemon/base/permit.hpp"
#include "daemon/runs/reuse.hpp"
#include "daemon/runs/source.hpp"
#include "daemon/sessions/pools.hpp"
#include "daemon/store/history.hpp"
#include "daemon/store/runs.hpp"
#include "matrix/planning/reuse_key.hpp"

namespace weft::daemon {
namespace {

// A fallback counts too: the scheduler may move a job there without asking again.
std::set<std::string> pools_of(const matrix::Plan& plan) {
  std::set<std::string> names;
  for (const auto& job : plan.jobs) {
    names.insert(job.pool);
    names.insert(job.rules->pools.begin(), job.rules->pools.end());
  }
  return names;
}

void require_directory(const Source& source) {
  if (std::error_code error; source.directory.empty() || fs::is_directory(source.directory, error)) return;
  throw InputError("the daemon's machine has no folder " + quote(source.directory) +
                   "; name one that is there, or give a repository and commit (--source git)");
}

void hold(Run& run, const std::string& doubt, bool takes_comments) {
  run.reason = doubt + ", so the run waits for `weft approve`";
  if (takes_comments && !run.source.commit.empty()) {
    run.reason += fmt::format(" or the comment `/ok to test {}`", run.source.commit);
  }
  for (Job& job : run.jobs) job.state = State::held;
}

}  // namespace

matrix::PlanContext Submitter::plan_context(const std::string& repository) {
  return {config_.pools,
          [this, repository](const std::string& spec) { return load_history(*store_.read(), repository, spec); }};
}

std::optional<RunId> Submitter::repeated_run(const RunFacts& facts) {
  const auto known = find_keyed_run(*store_.read(), *facts.unique_key);
  if (!known) return std::nullopt;
  if (known->digest == facts.digest) return known->id;
  throw InputError(fmt::format("this Idempotency-Key made run {} from another request; use a new key", known->id));
}

void Submitter::check_pools(const Caller& caller, const Source& source, matrix::Plan& plan) const {
  for (const auto& name : pools_of(plan)) {
    const PoolConfig* pool = config_.find_pool(name);
    if (pool == nullptr) continue;
    require_pool(caller, *pool);
    if (pool->abilities().on_daemon_machine) require_directory(source);
    if (source.directory.empty() || !source.commit.empty() || !pool->abilities().starts_runners) continue;
    if (source_for(*pool, source).directory.empty()) {
      plan.warnings.push_back(
          fmt::format("runners of the pool {} cannot see {}, so its jobs start in an empty folder; "
                      "give a repository and commit",
                      name, quote(source.directory)));
    }
  }
}

Submitter::Preview Submitter::preview(const Caller& caller, const RunRequest& request) {
  check_source(request.source);
  // Every reader may see history, so the repository only picks which.
  const std::string& named = request.source.repository;
  const std::string repository = named.empty() ? implied_repository(caller) : named;
  const auto context = plan_context(repository);
  const Permit planning(planners_);
  matrix::Plan plan = matrix::make_plan(request.submission, context);
  const CacheUser user{.repository = repository,
                       .spec = plan.name,
                       .pull_request = pull_request_of(caller, request.submission.event),
                       .trusted = true};
  forecast_reuse(*store_.read(), config_, user, plan);
  std::ranges::move(matrix::reuse_warnings(plan), std::back_inserter(plan.warnings));
  return {std::move(plan), context};
}

Engine::Submitted Submitter::submit(const Caller& caller, RunRequest request) {
  RunFacts facts{.digest = request.digest};
  if (const std::string& key = request.idempotency_key; !key.empty()) {
    facts.unique_key = "key " + sha256_hex(caller.name + "\n" + caller.workflow_repository + "\n" + key);
    // Before planning, so that a repeat gets its run even if the spec would no longer fit.
    if (const auto id = repeated_run(facts)) return {*id, true};
  }
  check_source(request.source);
  const std::string repository = verified_repository(caller, request.source.repository);
  const Source source = admitted_source(caller, request.source, repository);
  const Provenance provenance = provenance_of(host_, caller, repository, request.submission.event);

  const Permit planning(planners_);
  matrix::Plan plan = matrix::make_plan(request.submission, plan_context(repository));
  check_pools(caller, source, plan);
  std::ranges::move(matrix::reuse_warnings(plan), std::back_inserter(plan.warnings));
  facts.title = provenance.title;
  facts.author = provenance.author;
  facts.pull_request = provenance.pull_request;
  if (!source.directory.empty()) facts.revision = request.revision;
  facts.branch = provenance.branch;
  facts.base_branch = provenance.base_branch;
  const bool is_of_checkout = request.revision && (facts.revision || request.revision->commit == source.commit);
  if (facts.branch.empty() && is_of_checkout) facts.branch = request.revision->branch;
  facts.partial = plan.partial;
  facts.warnings = std::move(plan.warnings);
  facts.submission = std::move(request.submission);
  facts.submission.spec = decode_text_file(facts.submission.spec);

  Run run = make_run(std::move(plan));
  run.repository = repository;
  run.source = source;
  run.trusted = provenance.doubt.empty();
  if (!run.trusted && !run.jobs.empty()) hold(run, provenance.doubt, host_.write_access && facts.pull_request > 0);
  const Engine::Submitted submitted = engine_.submit(std::move(run), facts);
  // Another request with the same key may have come first.
  if (submitted.repeated) repeated_run(facts);
  return submitted;
}

}  // namespace weft::daemon
