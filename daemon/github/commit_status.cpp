#include "daemon/github/commit_status.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemon/base/pause.hpp"
#include "daemon/runs/gate.hpp"
#include "daemon/store/commit_statuses.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kLongestDescription = 140;

bool is_commit_hash(const std::string& text) {
  return (text.size() == 40 || text.size() == 64) && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
}

std::string status_state(const Gate& gate) {
  if (gate.passed) return "success";
  if (!has_ended(gate.state)) return "pending";
  return gate.state == State::cancelled ? "error" : "failure";
}

std::string status_description(const Gate& gate) {
  std::string text = gate.detail;
  if (gate.state == State::queued || gate.state == State::running) text = "the run has begun";
  if (gate.state == State::failed && !gate.jobs.empty()) {
    const JobRecord& job = gate.jobs.front();
    const bool has_cause = job.outcome && job.outcome->cause;
    text += fmt::format("; {}: {}", job.name, has_cause ? to_string(*job.outcome->cause) : to_string(job.state));
  }
  text = fmt::format("Run {}: {}", gate.run, display_text(text));
  // GitHub refuses a description with a character of four bytes, and counts the others' length its own way.
  std::ranges::replace_if(text, [](unsigned char byte) { return byte > '~'; }, '?');
  return text.size() <= kLongestDescription ? text : text.substr(0, kLongestDescription - 3) + "...";
}

}  // namespace

CommitStatuses::CommitStatuses(const GithubConfig& config, std::string url, Store& store, Engine& engine)
    : config_(config), url_(std::move(url)), store_(store) {
  if (std::ranges::none_of(config.repositories, &GithubRepository::status)) return;
  api_ = pools::GithubApi::shared(config.access);
  try {
    api_->login().check_credential();
  } catch (const pools::PoolError& error) {
    throw InputError(std::string("`github` in weftd.yml: ") + error.what());
  }
  engine.listen([this](const Scheduler& scheduler, const Effects& effects) {
    for (const RunId id : effects.runs) {
      const bool is_waiting = scheduler.find_run(id)->state <= State::queued;  // a new run has not moved yet
      if (is_waiting || effects.moved_runs.contains(id)) note(id);
    }
  });
}

void CommitStatuses::note(RunId id) {
  const std::lock_guard lock(mutex_);
  due_.insert(id);
  wake_.notify_one();
}

std::optional<RunId> CommitStatuses::next_due(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  wake_.wait(lock, stop, [&] { return !due_.empty(); });
  if (stop.stop_requested()) return std::nullopt;
  return due_.extract(due_.begin()).value();
}

void CommitStatuses::publish(const std::stop_token& stop) {
  if (!api_) return;
  try {
    for (const RunId id : runs_with_status_in_doubt(*store_.read(), wall_clock())) note(id);
  } catch (const StoreError& error) {
    spdlog::error("cannot look for unsent commit statuses: {}", error.what());
  }
  while (const auto id = next_due(stop)) {
    std::optional<Duration> pause;
    try {
      publish_run(*id);
    } catch (const std::exception& error) {
      spdlog::warn("the commit status of run {}: {}", *id, display_text(error.what()));
      const auto* refusal = dynamic_cast<const pools::PoolError*>(&error);
      pause = refusal != nullptr ? refusal->retry_after() : std::chrono::seconds(10);
    }
    if (pause && pause_unless_stopped(stop, *pause)) note(*id);
  }
}

void CommitStatuses::publish_run(RunId id) {
  auto database = store_.read();
  const RunRecord run = require_run(*database, id);
  const GithubRepository* repository = config_.find(run.repository);
  if (repository == nullptr || !repository->status || !is_commit_hash(run.commit)) return;
  // A run that was cut down by --where says nothing of the commit, and one that a newer run replaced has had its say.
  if (run.partial || has_newer_whole_run(*database, id)) return;
  const Gate gate = judge_run(*database, id);
  const Json status = {{"state", status_state(gate)},
                       {"context", "weft/" + run.name},
                       {"description", status_description(gate)},
                       {"target_url", run_url(url_, id)}};
  if (dump_json(status) == told_status(*database, id)) return;
  database.reset();
  // Until the reply is here, nobody knows what GitHub shows.
  remember(id, "");
  api_->post(repository->name, "/statuses/" + run.commit, status);
  remember(id, dump_json(status));
}

void CommitStatuses::remember(RunId id, const std::string& status) {
  store_.write([&](Database& database) { save_told_status(database, id, status); }, Store::Sync::later);
}

}  // namespace weft::daemon
