#pragma once

#include <mutex>
#include <optional>
#include <stop_token>

#include "client/agent/cost_collector.hpp"
#include "client/agent/job_compiles.hpp"
#include "client/agent/workspace.hpp"
#include "client/here/folders.hpp"
#include "client/results/writer.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace weft::client::exec {

/// The name, task and values under which the command's results are kept.
results::Record job_in_results(const Arguments& arguments, const supervisor::Secrets& secrets);

/// What --results, --cache, --history and --until add to a supervised command, out of the agent's own parts.
/// With none of them it does nothing.
class Recording {
 public:
  using Say = std::function<void(const std::string&)>;

  /// Throws InputError where the result cannot be written, so that a wrong path costs no build.
  Recording(here::Folders folders, results::Record job);

  /// Adds to what the command is run with.
  void begin(supervisor::Settings& settings, Values& variables);
  void keep(std::string_view bytes);
  /// Stopped once no compile is left that would end in time.
  std::stop_token nothing_left() const { return nothing_left_.get_token(); }

  bool ran_out_of_time(const supervisor::Outcome& outcome) const;
  /// Writes the result. `outcome` gains the warnings and, at --until, its diagnosis.
  void finish(supervisor::Outcome& outcome, const Say& say);

 private:
  void begin_compiles(supervisor::Settings& settings, Values& variables);
  void warn(const std::string& warning);

  const here::Folders folders_;
  const results::Record job_;
  std::stop_source nothing_left_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::optional<results::Writer> writer_;
  std::optional<agent::Workspace> workspace_;
  agent::CostCollector costs_;
  std::optional<agent::JobCompiles> compiles_;
};

}  // namespace weft::client::exec
