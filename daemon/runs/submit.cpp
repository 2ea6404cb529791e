#include "daemon/runs/submit.hpp"

#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "daemon/access/permissions.hpp"
#include "daemon/runs/request.hpp"
#include "daemon/runs/trust.hpp"
#include "daemon/store/history.hpp"

namespace weft::daemon {
namespace {

matrix::PlanContext plan_context(Services& services, const std::string& repository) {
  return {services.config.pools, [&services, repository](const std::string& spec) {
            return load_history(*services.store.read(), repository, spec);
          }};
}

// A fallback counts too: the scheduler may move a job there without asking again.
std::set<std::string> pools_of(const matrix::Plan& plan) {
  std::set<std::string> names;
  for (const auto& job : plan.jobs) {
    names.insert(job.pool);
    names.insert(job.rules->pools.begin(), job.rules->pools.end());
  }
  return names;
}

Source checked_source(const Caller& caller, Source source, const std::string& repository) {
  const bool on_this_machine =
      !source.directory.empty() || source.repository.starts_with('/') || source.repository.starts_with("file:");
  if (on_this_machine && caller.scope != Scope::admin) {
    throw ApiError(403, "only an admin token may name a directory as the source; give {repository, commit}");
  }
  if (!source.commit.empty() && repository.empty())
    throw InputError("`source` has a commit but no repository; give both");
  if (!source.repository.empty() && source.commit.empty() && source.directory.empty()) {
    throw InputError("`source` has a repository but no commit; give both, so that a rerun builds the same code");
  }
  if (!source.commit.empty()) source.repository = repository;
  return source;
}

void require_directory(const Source& source) {
  if (std::error_code error; source.directory.empty() || fs::is_directory(source.directory, error)) return;
  throw InputError("the daemon's machine has no folder " + quote(source.directory) +
                   "; name one that is there, or give a repository and commit (--source git)");
}

std::string request_digest(const Call& call) { return sha256_hex(dump_json(call.request.query) + call.request.body); }

// Checked before planning too, so that a repeat gets its run even if the spec would no longer fit.
std::optional<RunId> repeated_run(Services& services, const RunFacts& facts) {
  const auto database = services.store.read();
  Rows row = database->query("SELECT id, digest FROM runs WHERE unique_key = ?", facts.unique_key);
  if (!row.next()) return std::nullopt;
  if (row.text(1) == facts.digest) return row.integer(0);
  throw ApiError(422,
                 fmt::format("this Idempotency-Key made run {} from another request; use a new key", row.integer(0)));
}

}  // namespace

std::string preview_plan(Services& services, const Call& call) {
  const RunRequest request = read_run_request(call);
  const Caller& caller = call.caller;
  // Every reader may see history, so the repository only picks which.
  std::string repository = request.source.repository;
  if (repository.empty()) repository = caller.workflow_repository;
  if (repository.empty() && caller.repositories.size() == 1 && caller.repositories[0] != "*")
    repository = caller.repositories[0];
  const auto context = plan_context(services, repository);
  return matrix::plan_to_text(matrix::make_plan(request.submission, context), context,
                              call.query("format").value_or("json"));
}

Engine::Submitted submit_run(Services& services, const Call& call) {
  RunFacts facts{.digest = request_digest(call)};
  if (const auto key = call.header("idempotency-key"); key && !key->empty()) {
    facts.unique_key = "key " + sha256_hex(call.caller.name + "\n" + call.caller.workflow_repository + "\n" + *key);
    if (const auto id = repeated_run(services, facts)) return {*id, true};
  }
  RunRequest request = read_run_request(call);
  const std::string repository = verified_repository(call.caller, request.source.repository);
  const Source source = checked_source(call.caller, request.source, repository);
  matrix::Plan plan = matrix::make_plan(request.submission, plan_context(services, repository));
  for (const auto& name : pools_of(plan)) {
    const PoolConfig* pool = services.config.find_pool(name);
    if (pool == nullptr) continue;
    require_pool(call.caller, *pool);
    if (pool->abilities().on_daemon_machine) require_directory(source);
    if (source.directory.empty() || !source.commit.empty() || !pool->abilities().starts_runners) continue;
    if (source_for(*pool, source).directory.empty()) {
      plan.warnings.push_back(
          fmt::format("runners of the pool {} cannot see {}, so its jobs start in an empty folder; "
                      "give a repository and commit",
                      name, quote(source.directory)));
    }
  }
  const Provenance provenance = provenance_of(services, call.caller, repository, request.submission.event);
  facts.title = provenance.title;
  facts.author = provenance.author;
  facts.pull_request = provenance.pull_request;
  facts.partial = plan.partial;
  facts.warnings = std::move(plan.warnings);
  request.submission.spec = decode_text_file(request.submission.spec);
  facts.submission = dump_json(matrix::submission_to_json(request.submission));
  Run run = make_run(std::move(plan));
  run.repository = repository;
  run.source = source;
  run.trusted = provenance.doubt.empty();
  if (!run.trusted && !run.jobs.empty()) {
    run.reason = provenance.doubt + ", so the run waits for `weft approve`";
    if (services.has_write_access && facts.pull_request > 0 && !source.commit.empty()) {
      run.reason += fmt::format(" or the comment `/ok to test {}`", source.commit);
    }
    for (Job& job : run.jobs) job.state = State::held;
  }
  const Engine::Submitted submitted = services.engine.submit(std::move(run), facts);
  if (submitted.repeated) repeated_run(services, facts);
  return submitted;
}

}  // namespace weft::daemon
