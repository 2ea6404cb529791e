#include "daemon/github/run_publisher.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemon/base/pause.hpp"
#include "daemon/store/commit_statuses.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {

RunPublisher::RunPublisher(const GithubConfig& config, bool GithubRepository::* wanted, std::string what, Store& store,
                           Engine& engine, Publish publish)
    : config_(config), wanted_(wanted), what_(std::move(what)), store_(store), publish_(std::move(publish)) {
  if (std::ranges::none_of(config.repositories, wanted)) return;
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

void RunPublisher::note(RunId id) {
  const std::lock_guard lock(mutex_);
  due_.insert(id);
  wake_.notify_one();
}

std::optional<RunId> RunPublisher::next_due(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  wake_.wait(lock, stop, [&] { return !due_.empty(); });
  if (stop.stop_requested()) return std::nullopt;
  return due_.extract(due_.begin()).value();
}

void RunPublisher::run(const std::stop_token& stop) {
  if (!api_) return;
  try {
    for (const RunId id : runs_with_news_in_doubt(*store_.read(), wall_clock())) note(id);
  } catch (const StoreError& error) {
    spdlog::error("cannot look for an unsent {}: {}", what_, error.what());
  }
  while (const auto id = next_due(stop)) {
    std::optional<Duration> pause;
    try {
      const GithubRepository* repository = config_.find(require_run(*store_.read(), *id).repository);
      if (repository != nullptr && repository->*wanted_) publish_(*api_, *repository, *id);
    } catch (const std::exception& error) {
      spdlog::warn("the {} of run {}: {}", what_, *id, display_text(error.what()));
      const auto* refusal = dynamic_cast<const pools::PoolError*>(&error);
      pause = refusal != nullptr ? refusal->retry_after() : std::chrono::seconds(10);
    }
    if (pause && pause_unless_stopped(stop, *pause)) note(*id);
  }
}

}  // namespace weft::daemon
