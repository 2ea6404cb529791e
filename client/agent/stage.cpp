#include "client/agent/stage.hpp"

#include <fmt/format.h>

namespace weft::client::agent {
namespace {

protocol::Report run_commands(const Stage& stage, const std::stop_token& stop, const std::stop_token& nothing_left) {
  supervisor::Supervisor supervisor(stage.settings);
  const std::stop_callback cancel(stop, [&] { supervisor.cancel(); });
  const std::stop_callback end_early(nothing_left, [&] { supervisor.cancel(); });
  int number = 0;
  for (const Stage::Command& command : stage.commands) {
    supervisor::Program program{command.arguments, stage.variables, stage.directory};
    if (program.arguments.empty()) {
      const fs::path stem = fmt::format("{}-{}", stage.script_stem.string(), ++number);
      program.arguments = supervisor::shell_arguments(stage.shell, command.script, stem);
    }
    if (stage.on_command) stage.on_command(command.name);
    if (!supervisor.run(program, command.name)) break;
  }
  return supervisor::to_report(supervisor.finish());
}

}  // namespace

void apply_limits(const Work& work, supervisor::Settings& settings) {
  settings.timeout = work.timeout;
  settings.stall = work.stall;
  settings.rescue = work.rescue;
  settings.patience = work.kill_after.value_or(settings.patience);
}

StageResult run_stage(Stage stage, const std::stop_token& stop) {
  if (!stage.compiles) return {run_commands(stage, stop, {})};
  std::stop_source nothing_left;
  stage.compiles->desk.on_nothing_left = [&] { nothing_left.request_stop(); };
  stage.compiles->desk.warn = stage.settings.on_warning;
  JobCompiles compiles(*stage.compiles, stage.variables);
  stage.settings.waits_elsewhere = [&] { return compiles.waits_for_another(); };
  protocol::Report report = run_commands(stage, stop, nothing_left.get_token());
  compiles.finish(report, stop);
  return {std::move(report), nothing_left.stop_requested(), compiles.unfinished()};
}

}  // namespace weft::client::agent
