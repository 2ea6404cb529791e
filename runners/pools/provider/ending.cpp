#include "runners/pools/provider/ending.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "common/text.hpp"
#include "runners/pools/provider/agentless.hpp"

namespace weft::pools {
namespace {

const std::string* message_with(const std::vector<std::string>& messages,
                                std::initializer_list<std::string_view> phrases) {
  for (const std::string& message : messages) {
    const auto holds = [text = lower(message)](std::string_view phrase) { return text.find(phrase) != text.npos; };
    if (std::ranges::any_of(phrases, holds)) return &message;
  }
  return nullptr;
}

// "Process completed with exit code 2." on GitHub, and "Bash exited with code '2'." on Azure.
std::optional<int> reported_exit_code(const Ending& ending) {
  const std::string* message = message_with(ending.messages, {"completed with exit code", "exited with code"});
  if (message == nullptr) return std::nullopt;
  const size_t first = std::min(message->find_first_of("0123456789"), message->size());
  const auto code = parse_integer(message->substr(first, message->find_first_not_of("0123456789", first) - first));
  return code ? std::optional(static_cast<int>(*code)) : std::nullopt;
}

// For where no message tells: a token may not read them, and Namespace ends a runner at its cap with a bare SIGTERM.
// The limit's clock starts a little before the job's.
bool lasted_until_limit(const Ending& ending, const Launch& launch, const PoolConfig& pool) {
  if (!ending.started_at || !ending.ended_at || ending.result == Ending::Result::passed) return false;
  const Duration lasted = *ending.ended_at - *ending.started_at;
  if (timeout_before_cap(launch, pool) && ending.result == Ending::Result::cancelled) {
    const Duration limit = std::chrono::ceil<std::chrono::minutes>(*launch.job->work.timeout);
    if (lasted >= limit - std::chrono::seconds(5)) return true;
  }
  return pool.cap && lasted >= *pool.cap - pool.effective_grace();
}

struct Interruption {
  Cause cause;
  std::string evidence;
};

std::optional<Interruption> interruption_of(const Ending& ending, const Launch& launch, const PoolConfig& pool) {
  if (const auto* message = time_limit_message(ending.messages)) {
    return Interruption{Cause::session_cap, *message};
  }
  const auto* lost = lost_runner_message(ending.messages);
  const auto* starved = message_with(ending.messages, {"free memory is lower than"});
  if (lost != nullptr && starved != nullptr) return Interruption{Cause::out_of_memory, *starved};
  const auto code = reported_exit_code(ending);
  const bool ended_by_itself = lost == nullptr && code && *code < 128;
  if (ending.result == Ending::Result::timed_out || (lasted_until_limit(ending, launch, pool) && !ended_by_itself)) {
    return Interruption{Cause::session_cap, ending.summary + " at its time limit"};
  }
  if (lost != nullptr) return Interruption{Cause::runner_lost, *lost};
  return std::nullopt;
}

protocol::Report agentless_report(const Ending& ending, const protocol::Assignment& job, const std::string& evidence) {
  const Ending::Step step = ending.step.value_or(Ending::Step());
  protocol::Report report{.job = job.job, .attempt = job.attempt, .seconds = step.seconds};
  report.details["log_exact"] = false;
  if (step.result == Ending::Result::passed) {
    report.state = State::passed;
    report.exit_code = 0;
  } else {
    report.exit_code = reported_exit_code(ending);
    report.cause = Cause::unknown;
    report.evidence = evidence;
    // The log's diagnosis may take the place of the evidence.
    if (!ending.failed_step.empty() && ending.failed_step != kAgentlessStep) {
      report.details["warnings"] = {fmt::format("the worker's step {} failed", quote(ending.failed_step))};
    }
  }
  return report;
}

}  // namespace

const std::string* time_limit_message(const std::vector<std::string>& messages) {
  return message_with(messages, {"maximum execution time", "longer than the maximum time"});
}

const std::string* lost_runner_message(const std::vector<std::string>& messages) {
  return message_with(messages, {"lost communication", "stopped hearing from", "shutdown signal"});
}

bool timeout_before_cap(const Launch& launch, const PoolConfig& pool) {
  return launch.job && launch.job->work.timeout && (!pool.cap || *launch.job->work.timeout < *pool.cap);
}

Observation interpret_ending(const Ending& ending, const Launch& launch, const PoolConfig& pool) {
  Observation seen{.phase = Observation::Phase::ended, .started_at = ending.started_at, .evidence = ending.summary};
  const auto interruption = interruption_of(ending, launch, pool);
  const bool step_failed = !interruption && !ending.failed_step.empty();
  if (step_failed && ending.failed_step != kAgentlessStep) seen.evidence += " in its step " + quote(ending.failed_step);
  if (interruption) {
    seen.cause = interruption->cause;
    seen.evidence = interruption->evidence;
  } else if (!ending.messages.empty() && ending.result != Ending::Result::passed) {
    const std::string* exit = message_with(ending.messages, {"exit code", "exited with"});
    seen.evidence += ": " + (exit != nullptr ? *exit : ending.messages.back());
  }
  seen.evidence = display_text(seen.evidence.substr(0, 500));

  if (launch.job && !ending.step && ending.result == Ending::Result::passed) {
    seen.evidence += ", but has no step named " + quote(kAgentlessStep) + "; give the worker's step that name again";
  }
  if (!launch.job) return seen;
  const bool passed = ending.step && ending.step->result == Ending::Result::passed;
  const bool timed_out = !passed && seen.cause == Cause::session_cap && timeout_before_cap(launch, pool);
  if (passed || timed_out || step_failed) {
    seen.report = agentless_report(ending, *launch.job, seen.evidence);
  }
  if (timed_out) {
    seen.report->cause = Cause::timeout;
    seen.report->advice = "The job outlasted its `timeout`, which on an agentless pool includes the checkout.";
  }
  return seen;
}

}  // namespace weft::pools
