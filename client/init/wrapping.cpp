#include "client/init/wrapping.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "client/init/workflow_actions.hpp"
#include "client/init/workflow_steps.hpp"
#include "common/text.hpp"

namespace weft::client::init {
namespace {

constexpr const char* kWrapping =
    R"(Much of this needs GitHub, so consider keeping it, and wrapping only the build. In {file}, put
these lines in place of `run`, `shell` and `working-directory` in the step that builds in the job {job}. Keep its
other keys, such as `if` and `env`, and add the gate:

      - uses: OWNER/weft@main # where your copy of weft is
        with:
{settings}          exec: |
{command}
  gate:
    needs: {job}
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/weft@main
        with:
          command: gate
          needs: ${{{{ toJSON(needs) }}}}
)";

struct BuildStep {
  const WorkflowJob* job = nullptr;
  const Yaml* step = nullptr;

  /// The likeliest starts a line with a build tool, and is in the job with most rows.
  auto likelihood() const {
    static const RE2 builds(
        R"((?m)(^|&&)\s*((\w+=\S*|time|python3?( -m)?)\s+)*(cmake --build|make|ninja|meson compile|)"
        R"(cargo|cibuildwheel|pip wheel|(conda |spin |[\w./-]*)build(\.sh)?)(\s|$))");
    const std::string script = text_under(*step, {"run"});
    const bool compiles = RE2::PartialMatch(script, builds);
    const bool is_named_so = lower(text_under(*step, {"name"})).starts_with("build");
    return std::tuple(!script.empty() && (compiles || is_named_so), job->rows.size(), compiles, is_named_so,
                      script.size());
  }

  std::string setting(const std::string& key) const {
    if (step->find(key) != nullptr) return text_under(*step, {key});
    for (const Yaml* node : {job->node, job->workflow}) {
      for (const char* level : {"defaults", "run"}) node = node == nullptr ? nullptr : node->find(level);
      if (node != nullptr && node->find(key) != nullptr) return text_under(*node, {key});
    }
    return "";
  }

  std::string shell() const {
    if (!setting("shell").empty()) return setting("shell");
    const auto on_windows = [&](const WorkflowRow& row) { return system_of(*job, row) == System::windows; };
    if (std::ranges::none_of(job->rows, on_windows)) return "bash";
    return std::ranges::all_of(job->rows, on_windows) ? "pwsh" : "${{ runner.os == 'Windows' && 'pwsh' || 'bash' }}";
  }

  /// A job's `defaults` do not reach an action, whose own are bash and the workspace.
  std::string settings_yaml() const {
    std::string text = shell() == "bash" ? "" : fmt::format("          shell: {}\n", yaml_scalar(shell()));
    const std::string folder = setting("working-directory");
    return folder.empty() ? text : text + fmt::format("          working-directory: {}\n", yaml_scalar(folder));
  }
};

}  // namespace

std::string wrapping_proposal(const WorkflowJobs& workflows, bool most_tasks_fail) {
  size_t actions = 0;
  size_t scripts = 0;
  BuildStep best;
  for (const auto& id : workflows.ids) {
    const WorkflowJob& job = workflows.jobs.at(id);
    const Yaml* steps = job.node->find("steps");
    for (size_t i = 0; steps != nullptr && i < steps->items.size(); ++i) {
      const BuildStep candidate{&job, &steps->items[i]};
      const std::string action = action_of(*candidate.step);
      if (action.empty()) ++scripts;
      if (!action.empty() && action != "actions/checkout") ++actions;
      if (best.job == nullptr || candidate.likelihood() > best.likelihood()) best = candidate;
    }
  }
  if (actions == 0 || (actions <= scripts && !most_tasks_fail)) return "";

  const std::string script = text_under(*best.step, {"run"});
  std::string command;
  for (const auto& line : split(script.empty() ? "YOUR BUILD COMMAND" : trim(script), '\n'))
    command += "            " + display_text(line) + "\n";
  return fmt::format(kWrapping, fmt::arg("file", display_text(best.job->file)),
                     fmt::arg("job", display_text(best.job->key)), fmt::arg("command", command),
                     fmt::arg("settings", best.settings_yaml()));
}

}  // namespace weft::client::init
