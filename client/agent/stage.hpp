#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "client/agent/job_compiles.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace weft::client::agent {

/// What runs under one supervisor: a checkout, a pull, a setup, or a job's steps. Nothing in it has been looked up on
/// this machine yet, so it runs the same way here and in a container.
struct Stage {
  struct Command {
    std::string name;
    std::string script;                  ///< for `shell`
    std::vector<std::string> arguments;  ///< in place of a script
  };

  std::vector<Command> commands;
  std::string shell;
  fs::path script_stem;  ///< how the names of the scripts' files begin
  Values variables;
  fs::path directory;
  supervisor::Settings settings;
  std::function<void(const std::string&)> on_command;
  std::optional<JobCompiles::Settings> compiles;  ///< for a job's steps; without the desk's callbacks
};

/// The limits that a task sets for its setup and its steps.
void apply_limits(const Work& work, supervisor::Settings& settings);

struct StageResult {
  protocol::Report report;
  bool nothing_left = false;  ///< the desk ended it, since this session can do no more for the job
  std::string unfinished;     ///< see Desk::unfinished
};

/// In this process.
StageResult run_stage(Stage stage, const std::stop_token& stop);

/// Runs the runner's own programs for a job that has not begun, such as git. Who uses one returns the report of a stage
/// that did not pass.
struct Preparer {
  std::function<protocol::Report(Stage)> run;  ///< adds the settings
  std::function<void(const std::string&)> warn;
  std::stop_token stop;
};

}  // namespace weft::client::agent
