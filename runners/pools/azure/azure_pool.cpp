#include "runners/pools/azure/azure_pool.hpp"

#include <fmt/format.h>

#include <limits>

#include "common/text.hpp"
#include "runners/pools/azure/azure_api.hpp"
#include "runners/pools/provider/agentless.hpp"
#include "runners/pools/provider/dispatch_pool.hpp"
#include "runners/pools/provider/ending.hpp"

namespace weft::pools {
namespace {

std::string word_at(const Json& object, std::string_view key) { return member_or<std::string>(object, key, ""); }

Ending::Result result_of_record(const Json& finished) {
  const std::string result = word_at(finished, "result");
  if (result == "succeeded" || result == "succeededWithIssues" || result == "partiallySucceeded") {
    return Ending::Result::passed;
  }
  return result == "failed" ? Ending::Result::failed : Ending::Result::cancelled;
}

Handle handle_of_build(const Json& build) {
  return {std::to_string(build.at("id").get<int64_t>()), build.value(Json::json_pointer("/_links/web/href"), "")};
}

/// The first timeline record of that type, and name if one is given; null where there is none.
Json find_record(const Json& records, std::string_view type, std::string_view name = "") {
  for (const Json& record : records) {
    if (word_at(record, "type") == type && (name.empty() || word_at(record, "name") == name)) return record;
  }
  return nullptr;
}

// A build is "inProgress" while its job still waits for an agent.
std::optional<Time> agent_start(const Json& job) {
  return word_at(job, "workerName").empty() ? std::nullopt : time_member(job, "startTime");
}

Ending ending_of_build(const Json& build, const Json& records) {
  const Json job = find_record(records, "Job");
  Ending ending{.summary = "the Azure run ended as " + word_at(build, "result"),
                .result = result_of_record(build),
                .started_at = agent_start(job),
                .ended_at = time_member(job, "finishTime")};
  const auto add_messages = [&](const Json& owner, std::string_view key) {
    for (const Json& issue : member_or(owner, key, Json::array())) ending.messages.push_back(word_at(issue, "message"));
  };
  add_messages(build, "validationResults");
  int64_t first_failed = std::numeric_limits<int64_t>::max();  // a timeline is in no order
  for (const Json& record : records) {
    add_messages(record, "issues");
    const auto order = member_or<int64_t>(record, "order", 0);
    if (word_at(record, "type") != "Task" || word_at(record, "result") != "failed" || order >= first_failed) continue;
    first_failed = order;
    ending.failed_step = word_at(record, "name");
  }
  if (const Json step = find_record(records, "Task", kAgentlessStep); !step.is_null()) {
    ending.step = {result_of_record(step), seconds_between(step, "startTime", "finishTime")};
  }
  return ending;
}

class AzurePool final : public DispatchPool {
 public:
  AzurePool(const PoolConfig& pool, const Host& host)
      : DispatchPool(pool, host),
        pipeline_(std::to_string(pool.settings.at("pipeline").get<int64_t>())),
        api_(pool.settings) {
    if (api_.credential()) require_credential(pool, [&] { api_.credential()->token(); });
  }

  std::string unfinished() const override {
    if (!api_.credential()) return "there is no credential; add `token-file` or `token-env`";
    if (config().agentless || has_secret()) return "";
    return "its agents have nothing to join with; add `secret-file`, or make it `agentless`";
  }

  std::optional<Handle> start(const Launch& launch) override {
    return handle_of_build(request_run("/runs", run_request(worker_inputs(launch), launch)));
  }

  std::optional<Handle> find_other(const Launch& launch, const Handle& known) override {
    const Values query = {{"definitions", pipeline_},
                          {"minTime", format_time(earliest_listing(launch))},
                          {"queryOrder", "queueTimeDescending"},
                          {"$top", "200"}};
    std::optional<Handle> found;
    api_.for_each("/build/builds", query, [&](const Json& build) {
      if (word_at(member_or(build, "templateParameters", Json()), "session") == launch.key ||
          word_at(build, "buildNumber") == "weft-" + launch.key) {
        if (Handle handle = handle_of_build(build); handle.id != known.id) found = std::move(handle);
      }
      return !found;
    });
    return found;
  }

  Observation observe(const Launch& launch, const Handle& handle) override {
    Json build;
    try {
      build = api_.get("/build/builds/" + handle.id);
    } catch (const HttpError& error) {
      if (error.status() != 404) throw;
      if (!is_past_listing(launch)) return {};
      return {.phase = Observation::Phase::ended, .evidence = "Azure no longer knows the run " + handle.id};
    }
    const std::string status = word_at(build, "status");
    if (status == "completed") return interpret_ending(ending_of_build(build, timeline(handle)), launch, config());
    if (status != "inProgress" && status != "cancelling") return {};
    const auto start = agent_start(find_record(timeline(handle), "Job"));
    return {start ? Observation::Phase::running : Observation::Phase::waiting, start};
  }

  // Azure has no stronger form: it ends the job itself five minutes after a cancel.
  void cancel(const Launch& /*launch*/, const Handle& handle, bool /*force*/) override {
    try {
      api_.write("PATCH", "/build/builds/" + handle.id, {{"status", "cancelling"}});
    } catch (const HttpError& error) {
      if (error.status() != 400 && error.status() != 404) throw;  // it has ended, or is gone
    }
  }

  void read_log(const Handle& handle, const ByteSink& sink) override {
    const Json records = timeline(handle);
    Json log = member_or(find_record(records, "Task", kAgentlessStep), "log", Json());
    // Where the step never ran, the job's log says why.
    if (log.is_null()) log = member_or(find_record(records, "Job"), "log", Json());
    if (log.is_null()) return;
    api_.download(fmt::format("/build/builds/{}/logs/{}", handle.id, log.at("id").get<int64_t>()), sink);
  }

  std::vector<Check> check() override {
    if (const std::string missing = unfinished(); !missing.empty()) return {{false, missing}};
    std::vector<Check> checks;
    const bool reached = add_check(checks, [&] {
      const std::string name = word_at(api_.get("/pipelines/" + pipeline_), "name");
      return fmt::format("the token in {} can read the pipeline {}", api_.credential()->source(), quote(name));
    });
    if (!reached) return checks;
    add_check(checks, [&] {
      Json inputs = {{"session", "check"}};
      if (config().agentless) inputs["job"] = "Cg==";
      Json body = run_request(inputs, {});
      body["previewRun"] = true;
      request_run("/preview", body);
      return "the pipeline takes the worker's parameters";
    });
    check_daemon_url(checks, api_.url());
    return checks;
  }

  Json status() override { return api_.status(); }

 private:
  Json run_request(Json parameters, const Launch& launch) const {
    parameters["minutes"] =
        std::to_string(worker_minutes(launch).value_or(0));  // 0 is the longest that the agent allows
    if (config().settings.contains("vm-image")) parameters["vmImage"] = setting("vm-image");
    if (config().settings.contains("agent-pool")) parameters["agentPool"] = setting("agent-pool");
    Json body = {{"templateParameters", parameters}};
    if (const std::string ref = setting("ref"); !ref.empty()) {
      body["resources"]["repositories"]["self"]["refName"] = ref.starts_with("refs/") ? ref : "refs/heads/" + ref;
    }
    return body;
  }

  Json request_run(const std::string& action, const Json& body) {
    try {
      return api_.write("POST", "/pipelines/" + pipeline_ + action, body);
    } catch (const HttpError& error) {
      if (error.status() != 400) throw;
      throw PoolError(fmt::format("{}; make the pipeline from the file of `weft init --worker azure{}`", error.what(),
                                  config().agentless ? " --agentless" : ""),
                      std::nullopt);
    }
  }

  Json timeline(const Handle& handle) {
    try {
      return member_or(api_.get("/build/builds/" + handle.id + "/timeline"), "records", Json::array());
    } catch (const HttpError& error) {
      if (error.status() != 404) throw;
      return Json::array();
    }
  }

  std::string pipeline_;
  AzureApi api_;
};

}  // namespace

std::unique_ptr<Pool> make_azure_pool(const PoolConfig& config, const Host& host) {
  return std::make_unique<AzurePool>(config, host);
}

}  // namespace weft::pools
