#include "runners/pools/github/github_pool.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "runners/pools/github/github_api.hpp"
#include "runners/pools/github/oidc.hpp"
#include "runners/pools/provider/agentless.hpp"
#include "runners/pools/provider/dispatch_pool.hpp"
#include "runners/pools/provider/ending.hpp"

namespace weft::pools {
namespace {

constexpr int64_t kLongestJobMinutes = 5 * 24 * 60;

Ending::Result result_of_conclusion(const Json& finished) {
  const std::string conclusion = text_member(finished, "conclusion");
  if (conclusion == "success") return Ending::Result::passed;
  if (conclusion == "failure") return Ending::Result::failed;
  return conclusion == "timed_out" ? Ending::Result::timed_out : Ending::Result::cancelled;
}

// A queued job already has a `started_at`, so it counts only once a runner has the job.
std::optional<Time> runner_start(const Json& job) {
  const bool taken = text_member(job, "status") == "in_progress" || !text_member(job, "runner_name").empty();
  return taken ? time_member(job, "started_at") : std::nullopt;
}

class GithubPool final : public DispatchPool {
 public:
  GithubPool(const PoolConfig& pool, const Host& host)
      : DispatchPool(pool, host),
        repository_(setting("repository")),
        workflow_path_("/actions/workflows/" + setting("workflow")),
        api_(GithubApi::shared(pool.settings)),
        oidc_(pool.settings) {
    if (api_->login().has_credential()) require_credential(pool, [&] { api_->login().check_credential(); });
  }

  std::string unfinished() const override {
    if (api_->login().has_credential()) return "";
    return "there is no credential; add `token-file`, `token-env`, or `app-id` with `app-key-file`";
  }

  std::optional<Handle> start(const Launch& launch) override {
    Json body = {{"ref", dispatch_ref()}, {"inputs", worker_inputs(launch)}, {"return_run_details", true}};
    body["inputs"]["labels"] = dump_json(config().settings.at("labels"));
    body["inputs"]["minutes"] =
        std::to_string(std::min(worker_minutes(launch).value_or(kLongestJobMinutes), kLongestJobMinutes));
    if (!gives_run_details_) body.erase("return_run_details");
    try {
      const Json reply = api_->post(repository_, workflow_path_ + "/dispatches", body);
      if (!reply.contains("workflow_run_id")) return std::nullopt;
      return Handle{std::to_string(reply["workflow_run_id"].get<int64_t>()), text_member(reply, "html_url")};
    } catch (const HttpError& error) {
      if (error.status() != 422 && error.status() != 404) throw;
      // An older Enterprise Server refuses the member that it does not know.
      if (gives_run_details_ && std::string_view(error.what()).find("return_run_details") != std::string_view::npos) {
        gives_run_details_ = false;
        return start(launch);
      }
      throw PoolError(fmt::format("{}; {}", error.what(), how_to_install()), std::nullopt);
    }
  }

  std::optional<Handle> find_other(const Launch& launch, const Handle& known) override {
    const std::string since = format_time(earliest_listing(launch)).substr(0, 19) + "Z";
    const std::string query =
        query_string({{"event", "workflow_dispatch"}, {"created", ">=" + since}, {"per_page", "100"}});
    std::optional<Handle> found;
    api_->for_each(repository_, workflow_path_ + "/runs" + query, "workflow_runs", [&](const Json& run) {
      if (is_run_of(launch, run) && id_of(run) != known.id) found = Handle{id_of(run), text_member(run, "html_url")};
      return !found;
    });
    return found;
  }

  Observation observe(const Launch& launch, const Handle& handle) override {
    Json run;
    try {
      run = api_->get(repository_, "/actions/runs/" + handle.id);
    } catch (const HttpError& error) {
      if (error.status() != 404) throw;
      if (!is_past_listing(launch)) return {};
      return {.phase = Observation::Phase::ended, .evidence = "GitHub no longer knows the run " + handle.id};
    }
    const std::string status = text_member(run, "status");
    if (status == "completed") return interpret_ending(ending_of(run, handle), launch, config());
    const auto start = status == "in_progress" ? runner_start(worker_job(handle)) : std::nullopt;
    return {start ? Observation::Phase::running : Observation::Phase::waiting, start};
  }

  void cancel(const Launch& /*launch*/, const Handle& handle, bool force) override {
    try {
      api_->post(repository_, "/actions/runs/" + handle.id + (force ? "/force-cancel" : "/cancel"));
    } catch (const HttpError& error) {
      if (error.status() != 409 && error.status() != 404) throw;  // it has ended, or is gone
    }
  }

  void read_log(const Handle& handle, const ByteSink& sink) override {
    Json job;
    try {
      job = worker_job(handle);
      if (runner_start(job)) api_->download(repository_, fmt::format("/actions/jobs/{}/logs", id_of(job)), sink);
    } catch (const HttpError& error) {
      if (error.status() != 404 && error.status() != 410) throw;
      // A log appears a moment after its job ends, and that of a lost runner never does.
      const auto end = time_member(job, "completed_at");
      const Duration patience = 4 * config().poll + std::chrono::seconds(3);
      if (end && wall_clock() - *end < patience) throw PoolError("the log is not ready", config().poll);
    }
  }

  bool admits(const Launch& launch, const Handle& handle, const std::string& bearer) override {
    if (DispatchPool::admits(launch, handle, bearer)) return true;
    try {
      const auto identity = oidc_.verify(bearer);
      if (!identity || identity->repository_id != id_of(repository_facts())) return false;
      if (!handle.id.empty()) return identity->run_id == handle.id;
      // The runner is quicker than the list of runs.
      return identity->workflow == setting("workflow") &&
             is_run_of(launch, api_->get(repository_, "/actions/runs/" + url_encode(identity->run_id)));
    } catch (const IdentityRefused&) {
      return false;
    } catch (const PoolError& error) {
      if (error.retry_after()) throw;
      return false;
    }
  }

  std::vector<Check> check() override {
    if (const std::string missing = unfinished(); !missing.empty()) return {{false, missing}};
    std::vector<Check> checks;
    const bool reached = add_check(checks, [&] {
      api_->get(repository_, "");
      return fmt::format("{} can read {}", api_->login().description(), repository_);
    });
    if (!reached) return checks;
    add_check(checks, [&] { return check_workflow(); });
    for (const std::string& warning : config().warnings) checks.push_back({true, "warning: " + warning});
    if (config().agentless) return checks;
    add_check(checks, [&] {
      if (has_secret()) return std::string("agents can join with the pool's secret");
      return fmt::format("agents can join with OIDC: {} has {}", oidc_.issuer(), counted(oidc_.refresh_keys(), "key"));
    });
    check_daemon_url(checks, api_->url());
    return checks;
  }

  Json status() override { return api_->status(); }

 private:
  static std::string id_of(const Json& object) { return std::to_string(object.at("id").get<int64_t>()); }

  static bool is_run_of(const Launch& launch, const Json& run) {
    return text_member(run, "event") == "workflow_dispatch" &&
           text_member(run, "display_title") == "weft " + launch.key;
  }

  Json repository_facts() {
    const std::lock_guard lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (facts_.is_null() || now - facts_read_at_ > std::chrono::minutes(10)) {
      facts_ = api_->get(repository_, "");
      facts_read_at_ = now;
    }
    return facts_;
  }

  std::string dispatch_ref() {
    return config().settings.contains("ref") ? setting("ref") : text_member(repository_facts(), "default_branch");
  }

  // Users may add jobs of their own to the worker. Null while it has none.
  Json worker_job(const Handle& handle) {
    const Json jobs = api_->get(repository_, "/actions/runs/" + handle.id + "/jobs?per_page=100").at("jobs");
    for (const Json& job : jobs) {
      if (text_member(job, "name") == "session") return job;
    }
    return jobs.empty() ? Json() : jobs.front();
  }

  Ending ending_of(const Json& run, const Handle& handle) {
    const Json job = worker_job(handle);
    Ending ending{.summary = "the GitHub run ended as " + text_member(run, "conclusion"),
                  .result = result_of_conclusion(job.is_null() ? run : job),
                  .started_at = runner_start(job),
                  .ended_at = time_member(job, "completed_at")};
    if (job.is_null()) return ending;
    if (ending.result != Ending::Result::passed) {
      const auto annotations = api_->annotations(repository_, job);
      ending.messages = annotations ? *annotations : errors_in_log(handle);
    }
    for (const Json& step : member_or(job, "steps", Json::array())) {
      if (ending.failed_step.empty() && text_member(step, "conclusion") == "failure") {
        ending.failed_step = text_member(step, "name");
      }
      if (text_member(step, "name") != kAgentlessStep) continue;
      ending.step = {result_of_conclusion(step), seconds_between(step, "started_at", "completed_at")};
    }
    return ending;
  }

  // The runner's own annotations are in the log too; the server's, as of a time limit, are not. Newest first.
  std::vector<std::string> errors_in_log(const Handle& handle) {
    constexpr size_t kTailBytes = 64 << 10;
    constexpr std::string_view kMark = "Z ##[error]";
    std::string tail;
    try {
      read_log(handle, [&](std::string_view bytes) {
        tail += bytes;
        if (tail.size() > 2 * kTailBytes) tail.erase(0, tail.size() - kTailBytes);
      });
    } catch (const PoolError& error) {
      if (error.retry_after()) throw;
    }
    std::vector<std::string> errors;
    for (const std::string& line : split(tail, '\n')) {
      const size_t at = line.find(kMark);
      if (at != std::string::npos)
        errors.emplace(errors.begin(), trim(std::string_view(line).substr(at + kMark.size())));
    }
    return errors;
  }

  std::string how_to_install() const {
    return fmt::format("commit the workflow from `weft init --worker github{}` to the default branch of {}",
                       config().agentless ? " --agentless" : "", repository_);
  }

  std::string check_workflow() {
    std::string state;
    try {
      state = text_member(api_->get(repository_, workflow_path_), "state");
    } catch (const HttpError& error) {
      if (error.status() != 404) throw;
      throw PoolError(fmt::format("there is no workflow {}; {}", setting("workflow"), how_to_install()), {});
    }
    if (state != "active") {
      throw PoolError(
          fmt::format("the workflow {} is {}; enable it on the Actions tab", setting("workflow"), quote(state)), {});
    }
    return fmt::format("the workflow {} is active, and will ask for {}", setting("workflow"),
                       join(config().settings.at("labels"), ", "));
  }

  std::string repository_;
  std::string workflow_path_;
  std::shared_ptr<GithubApi> api_;
  OidcVerifier oidc_;
  bool gives_run_details_ = true;
  std::mutex mutex_;
  Json facts_;
  std::chrono::steady_clock::time_point facts_read_at_;
};

}  // namespace

std::unique_ptr<Pool> make_github_pool(const PoolConfig& config, const Host& host) {
  return std::make_unique<GithubPool>(config, host);
}

}  // namespace weft::pools
