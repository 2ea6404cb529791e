#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runners/pools/pool.hpp"

namespace weft::pools {

/// What a provider tells of a worker that has ended, in common words.
struct Ending {
  enum class Result { passed, failed, cancelled, timed_out };

  /// An agentless job's own step.
  struct Step {
    Result result = Result::failed;
    double seconds = 0;
  };

  std::string summary;  ///< such as "the GitHub run ended as failure"
  Result result = Result::failed;
  std::vector<std::string> messages;  ///< annotations or issues
  std::optional<Time> started_at;
  std::optional<Time> ended_at;
  std::string failed_step;   ///< the name of the first
  std::optional<Step> step;  ///< absent where it never began
};

/// The message in which a provider says that a job met its time limit, or that its runner was lost; else null. Both
/// call the first cancelled.
const std::string* time_limit_message(const std::vector<std::string>& messages);
const std::string* lost_runner_message(const std::vector<std::string>& messages);

/// Whether the provider's time limit stands for an agentless job's `timeout`, and not for the cap.
bool timeout_before_cap(const Launch& launch, const PoolConfig& pool);

/// Tells the cap from a lost runner, and gives an agentless job its report.
Observation interpret_ending(const Ending& ending, const Launch& launch, const PoolConfig& pool);

}  // namespace weft::pools
