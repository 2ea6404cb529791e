#include "client/workflows/step.hpp"

#include <fmt/format.h>

#include "client/command.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

int run_workflow_step(const Arguments& arguments) {
  const std::string phase = *arguments.value("PHASE");
  const fs::path folder = *arguments.value("FOLDER");
  if (phase == "prepare") {
    workflows::prepare(workflows::Step::begin(folder));
    return kExitPassed;
  }
  if (phase != "perform")
    throw InputError(fmt::format("unknown phase {}; {}", quote(phase), suggest(phase, {"prepare", "perform"})));
  const auto step = workflows::Step::resume(folder);
  if (step.command() == "plan") return workflows::perform_plan(step);
  return step.command() == "gate" ? workflows::perform_gate(step) : workflows::perform_row(step);
}

}  // namespace

Command step_command() {
  return {
      "step",
      "What the action and the Azure template call where there is no daemon",
      {{"PHASE", "", "prepare, which reads the variables INPUT_NAME, or perform", false, true, {"prepare", "perform"}},
       {"FOLDER", "", "Where the step keeps its results, compiles and history", false, true}},
      {"weft step prepare \"$RUNNER_TEMP/weft-step\"", "weft step perform \"$RUNNER_TEMP/weft-step\""},
      run_workflow_step};
}

}  // namespace weft::client
