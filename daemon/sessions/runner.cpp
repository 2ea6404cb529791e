#include "daemon/sessions/runner.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/sessions/provider_log.hpp"

namespace weft::daemon {

using std::chrono::steady_clock;

constexpr int kDuplicateSearches = 40;

Runner::Runner(const Session& session, pools::Launch launch, bool adopted, const PoolConfig& config, pools::Pool& pool,
               DriverPeers peers)
    : session_(session.id),
      launch_(std::move(launch)),
      config_(config),
      pool_(pool),
      peers_(peers),
      handle_{session.handle, session.url},
      handle_stored_(!session.handle.empty()),
      accepted_(session.joined_at.has_value()) {
  if (adopted) in_doubt_until_ = steady_clock::now() + listing_delay();
}

// A provider lists a new run a moment after it has accepted it.
Duration Runner::listing_delay() const {
  return config_.abilities().on_daemon_machine ? Duration(0) : 2 * config_.poll;
}

// The place is kept while the runner may live, or the pool's `sessions` could be passed.
bool Runner::is_past_hope() const {
  return unwanted_since_ && steady_clock::now() - *unwanted_since_ > config_.cap.value_or(std::chrono::hours(1));
}

std::optional<Duration> Runner::step(bool unwanted) {
  if (unwanted && !unwanted_since_) unwanted_since_ = steady_clock::now();
  try {
    if (is_past_hope()) return end(Cause::runner_lost, "the provider never confirmed the runner's end");
    return ask_provider(unwanted);
  } catch (const std::exception& error) {
    spdlog::error("pool {}, session {}: {}", config_.name, session_, display_text(error.what()));
    return std::chrono::seconds(1);
  }
}

std::optional<Duration> Runner::ask_provider(bool unwanted) {
  try {
    const auto pause = handle_.id.empty() ? request(unwanted) : follow(unwanted);
    // A look for a request in doubt may go well while the request itself still fails.
    if (accepted_ || !handle_.id.empty()) report_trouble("");
    return pause;
  } catch (const pools::PoolError& error) {
    spdlog::warn("pool {}, session {}: {}", config_.name, session_, display_text(error.what()));
    report_trouble(error.what());
    return error.retry_after().value_or(config_.poll);
  }
}

void Runner::report_trouble(const std::string& trouble) {
  if (trouble == trouble_) return;
  peers_.engine.apply([&](Scheduler& scheduler) { scheduler.set_trouble(session_, trouble); });
  trouble_ = trouble;
}

std::optional<Duration> Runner::request(bool unwanted) {
  if (const std::string missing = pool_.unfinished(); !missing.empty()) {
    return end(Cause::runner_lost, fmt::format("the pool {}: {}", quote(config_.name), missing), true);
  }
  const Duration soon = std::min<Duration>(config_.poll, std::chrono::seconds(3));
  if (in_doubt_until_) {
    const bool settled = steady_clock::now() >= *in_doubt_until_;
    if (const auto found = pool_.find(launch_)) {
      handle_ = *found;
      return follow(unwanted);
    }
    if (!settled) return soon;
    // Listing is immediate on this machine, so an agent that joined and is not found has gone.
    if (accepted_ && config_.abilities().on_daemon_machine)
      return end(Cause::runner_lost, "the agent ended while the daemon was away");
    if (accepted_ && !unwanted) return soon;
  }
  if (unwanted) return end(Cause::runner_lost, "no runner started");
  // A second agent is refused and ends by itself. A second agentless worker would run the job.
  if (in_doubt_until_ && launch_.job) duplicate_searches_ = kDuplicateSearches;
  try {
    const auto started = pool_.start(launch_);
    accepted_ = true;
    in_doubt_until_ = steady_clock::now() + listing_delay();
    if (!started) return soon;
    handle_ = *started;
  } catch (const pools::PoolError& error) {
    in_doubt_until_ = steady_clock::now() + listing_delay();
    if (error.retry_after()) throw;
    return end(Cause::runner_lost, error.what(), true);
  } catch (...) {
    in_doubt_until_ = steady_clock::now() + listing_delay();
    throw;
  }
  peers_.engine.apply([&](Scheduler& scheduler) { scheduler.launched(session_, handle_.id, handle_.url); });
  handle_stored_ = true;
  return soon;
}

std::optional<Duration> Runner::follow(bool unwanted) {
  if (!handle_stored_) {
    peers_.engine.apply([&](Scheduler& scheduler) { scheduler.launched(session_, handle_.id, handle_.url); });
    handle_stored_ = true;
  }
  cancel_duplicate();
  pools::Observation seen = pool_.observe(launch_, handle_);
  if (seen.started_at && !start_stored_) {
    peers_.engine.apply([&](Scheduler& scheduler) { scheduler.runner_started(session_, *seen.started_at); });
    start_stored_ = true;
  }
  if (seen.phase != pools::Observation::Phase::ended) {
    if (unwanted) ask_to_stop();
    return config_.poll;
  }
  if (!launch_.job) return end(seen.cause, seen.evidence);
  const AttemptKey key{launch_.job->job, launch_.job->attempt};
  protocol::Report unused;
  protocol::Report& report = seen.report ? *seen.report : unused;
  report.job = key.job;
  report.attempt = key.attempt;
  store_provider_log(peers_.logs, key, report, [&](const pools::ByteSink& sink) { pool_.read_log(handle_, sink); });
  return end(seen.cause, seen.evidence, false, seen.report);
}

void Runner::cancel_duplicate() {
  if (duplicate_searches_ == 0) return;
  --duplicate_searches_;
  const auto other = pool_.find_other(launch_, handle_);
  if (!other) return;
  spdlog::warn("pool {}, session {}: cancelling its second runner, {}", config_.name, session_,
               display_text(other->id));
  pool_.cancel(launch_, *other, false);
  duplicate_searches_ = 0;
}

void Runner::ask_to_stop() {
  if (force_at_ && steady_clock::now() < *force_at_) return;
  pool_.cancel(launch_, handle_, force_at_.has_value());
  force_at_ = steady_clock::now() + std::max<Duration>(4 * config_.poll, std::chrono::seconds(15));
}

std::optional<Duration> Runner::end(Cause cause, const std::string& evidence, bool for_good,
                                    const std::optional<protocol::Report>& report) {
  peers_.engine.apply([&](Scheduler& scheduler) {
    if (report) scheduler.finish(session_, *report);
    scheduler.runner_ended(session_, cause, evidence, for_good);
  });
  return std::nullopt;
}

}  // namespace weft::daemon
