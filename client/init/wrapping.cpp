#include "client/init/wrapping.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "client/init/workflow_actions.hpp"
#include "common/text.hpp"

namespace weft::client::init {
namespace {

constexpr const char* kWrapping =
    R"(Much of this needs GitHub, so consider keeping it, and wrapping only the build. In {file}, put
this step in place of the one that builds in the job {job}, and add the gate:

      - uses: OWNER/weft@main # where your copy of weft is
        with:
{shell}          exec: |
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

  /// The likeliest names a build tool, and is in the job with most rows.
  auto likelihood() const {
    static const RE2 builds(R"(\b(cmake --build|make|ninja|meson compile|cargo|cibuildwheel|pip wheel|build)(\s|$))");
    const std::string script = text_under(*step, {"run"});
    const bool compiles = RE2::PartialMatch(script, builds);
    const bool is_named_so = lower(text_under(*step, {"name"})).starts_with("build");
    return std::tuple(!script.empty() && (compiles || is_named_so), job->rows.size(), is_named_so, script.size());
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
  const std::string shell = text_under(*best.step, {"shell"});
  std::string command;
  for (const auto& line : split(script.empty() ? "YOUR BUILD COMMAND" : trim(script), '\n'))
    command += "            " + display_text(line) + "\n";
  return fmt::format(
      kWrapping, fmt::arg("file", display_text(best.job->file)), fmt::arg("job", display_text(best.job->key)),
      fmt::arg("command", command),
      fmt::arg("shell", shell.empty() || shell == "bash" ? "" : "          shell: " + yaml_scalar(shell) + "\n"));
}

}  // namespace weft::client::init
