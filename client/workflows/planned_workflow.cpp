#include "client/workflows/planned_workflow.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/workflows/stages.hpp"
#include "common/text.hpp"

namespace weft::embedded {
std::string_view azure_no_server();
}

namespace weft::client::workflows {
namespace {

/// One of the workflow's matrix jobs: a leg of a stage.
struct MatrixJob {
  std::string id;
  std::string after;
  size_t stage = 0;
  int leg = 0;  ///< 0 where its stage has no legs
};

std::vector<MatrixJob> matrix_jobs(const matrix::Plan& plan) {
  std::vector<Stage> stages = stages_of(plan);
  if (stages.empty()) stages.emplace_back();
  std::vector<MatrixJob> jobs;
  for (size_t stage = 0; stage < stages.size(); ++stage) {
    int legs = 1;
    for (const Row& row : stages[stage]) {
      for (const uint32_t job : row.jobs) legs = std::max(legs, plan.jobs[job].work->resume);
    }
    for (int leg = 1; leg <= legs; ++leg) {
      const std::string id = fmt::format("stage{}{}", stage + 1, leg > 1 ? fmt::format("_leg{}", leg) : "");
      jobs.push_back({id, jobs.empty() ? "" : jobs.back().id, stage, legs > 1 ? leg : 0});
    }
  }
  return jobs;
}

bool has_axis(const matrix::Plan& plan, const std::string& name) {
  const auto is_it = [&](const auto& value) { return lower(value.first) == name; };
  return std::ranges::any_of(plan.jobs, [&](const auto& job) { return std::ranges::any_of(job.matrix, is_it); });
}

// An axis keeps its name in a row, and then weft's own member has a longer one.
std::string row_member(const matrix::Plan& plan, const std::string& name) {
  return has_axis(plan, name) ? fmt::format("matrix.weft_{0} || matrix.{0}", name) : "matrix." + name;
}

/// The axis whose values are hosted runners' labels; empty where there is none.
std::string runner_axis(const matrix::Plan& plan) {
  static const RE2 kLabel("(?i)(ubuntu|windows|macos)-.+");
  static const RE2 kPlainName("[A-Za-z][A-Za-z0-9_]*");
  for (const matrix::PlannedJob& job : plan.jobs) {
    for (const auto& [axis, value] : job.matrix) {
      if (RE2::FullMatch(value, kLabel) && RE2::FullMatch(axis, kPlainName)) return axis;
    }
  }
  return "";
}

std::set<std::string> secrets_of(const matrix::Plan& plan) {
  std::set<std::string> secrets;
  for (const matrix::PlannedJob& job : plan.jobs) secrets.insert(job.work->secrets.begin(), job.work->secrets.end());
  return secrets;
}

std::string pool_lines(const matrix::Plan& plan) {
  std::map<std::string, int> gpus;
  for (const matrix::PlannedJob& job : plan.jobs) {
    for (const std::string& pool : job.rules->pools) gpus[pool] = std::max(gpus[pool], job.rules->resources.gpus);
  }
  if (gpus.empty()) gpus["local"] = 0;
  const std::set<std::string> secrets = secrets_of(plan);
  std::string lines;
  for (const auto& [pool, count] : gpus) {
    lines += fmt::format("            {}: {{kind: external, cap: 6h{}{}}}\n", dump_json(pool),
                         count > 0 ? fmt::format(", gpus: {}", count) : "",
                         secrets.empty() ? "" : fmt::format(", secrets: [{}]", fmt::join(secrets, ", ")));
  }
  return lines;
}

std::string ids_of(const std::vector<MatrixJob>& jobs) {
  std::string ids = "plan";
  for (const MatrixJob& job : jobs) ids += ", " + job.id;
  return ids;
}

bool stores_compiles(const matrix::Plan& plan) {
  return std::ranges::any_of(plan.jobs, [](const auto& job) { return job.work->cache != CacheUse::off; });
}

constexpr const char* kInstallCcache = "sudo apt-get update && sudo apt-get install -y ccache";

std::string github_row_steps(const matrix::Plan& plan, bool has_legs) {
  std::string steps =
      "      - uses: actions/checkout@v4\n"
      "      # Your own set-up goes here, such as actions/setup-python. A row has the values that its jobs agree on.\n";
  if (stores_compiles(plan))
    steps += fmt::format("      - if: runner.os == 'Linux'\n        run: {}\n", kInstallCcache);
  steps += fmt::format(R"(      - id: row
        uses: OWNER/weft@main
        with:
          command: agent
          run: ${{{{ {} }}}}
)",
                       row_member(plan, "run"));
  if (has_legs) steps += "          until: 5h30m\n          leg: ${{ env.LEG }}\n";
  const std::set<std::string> secrets = secrets_of(plan);
  if (!secrets.empty()) steps += "        env:\n";
  for (const std::string& name : secrets) steps += fmt::format("          {0}: ${{{{ secrets.{0} }}}}\n", name);
  return steps;
}

std::string github_matrix_job(const matrix::Plan& plan, const MatrixJob& job, const std::string& steps) {
  const std::string axis = runner_axis(plan);
  return fmt::format(
      R"(
  {id}:
    needs: [plan{after}]
    if: "!cancelled() && {condition}"
    name: ${{{{ {name} }}}}{leg_in_name}
    strategy:
      fail-fast: false
      matrix: ${{{{ fromJSON(needs.plan.outputs.matrices)[{stage}] }}}}
    runs-on: {runner}
{leg}    steps:{steps})",
      fmt::arg("id", job.id), fmt::arg("after", job.after.empty() ? "" : ", " + job.after),
      fmt::arg("condition", job.leg > 1 ? fmt::format("needs.{}.outputs.unfinished == 'true'", job.after)
                                        : fmt::format("needs.plan.outputs.stages > {}", job.stage)),
      fmt::arg("name", row_member(plan, "name")),
      fmt::arg("leg_in_name", job.leg > 1 ? fmt::format(", leg {}", job.leg) : ""), fmt::arg("stage", job.stage),
      fmt::arg("runner", axis.empty() ? "ubuntu-latest" : "${{ matrix." + axis + " || 'ubuntu-latest' }}"),
      fmt::arg("leg", job.leg == 0 ? ""
                                   : fmt::format("    env: {{LEG: {}}}\n    outputs:\n      unfinished: "
                                                 "${{{{ steps.row.outputs.unfinished }}}}\n",
                                                 job.leg)),
      fmt::arg("steps", steps));
}

std::string github_workflow(const matrix::Plan& plan, const std::vector<MatrixJob>& jobs) {
  std::string text = R"(# Runs weft.yml on GitHub's runners. It needs no daemon, secret or permission.
# A job that needs another row's comes in a later stage. When the spec gets deeper, run `weft init --workflow` again.
name: weft
on: [push, pull_request]

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      run: ${{ steps.plan.outputs.run }}
      stages: ${{ steps.plan.outputs.stages }}
      matrices: ${{ steps.plan.outputs.matrices }}
    steps:
      - uses: actions/checkout@v4
      - id: plan
        uses: OWNER/weft@main # where your copy of weft is
        with:
          command: plan
          pools: | # what your runners have
)" + pool_lines(plan);
  const bool has_legs = std::ranges::any_of(jobs, [](const MatrixJob& job) { return job.leg > 0; });
  const std::string first_steps = (jobs.size() > 1 ? " &row\n" : "\n") + github_row_steps(plan, has_legs);
  for (const MatrixJob& job : jobs) text += github_matrix_job(plan, job, job.after.empty() ? first_steps : " *row\n");
  return text + fmt::format(R"(
  # Require this one check. Without always() it would be skipped after a failure, and GitHub counts that as a pass.
  gate:
    needs: [{}]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/weft@main
        with:
          command: gate
          run: ${{{{ needs.plan.outputs.run }}}}
          needs: ${{{{ toJSON(needs) }}}}
)",
                            ids_of(jobs));
}

std::string azure_matrix_job(const matrix::Plan& plan, const MatrixJob& job) {
  const std::string axis = runner_axis(plan);
  std::string text = fmt::format(R"(
  - job: {}
    dependsOn: [plan{}]
    condition: and(not(canceled()), lt({}, dependencies.plan.outputs['weft.stages']))
    timeoutInMinutes: 360
    strategy:
      matrix: $[ dependencies.plan.outputs['weft.matrix{}'] ]
)",
                                 job.id, job.after.empty() ? "" : ", " + job.after, job.stage,
                                 job.stage == 0 ? "" : std::to_string(job.stage + 1));
  if (!axis.empty()) text += fmt::format("    pool:\n      vmImage: $({})\n", axis);
  text += "    steps:\n      - checkout: self\n      # Your own set-up goes here. A row's values are variables.\n";
  if (stores_compiles(plan))
    text += fmt::format("      - bash: {}\n        condition: eq(variables['Agent.OS'], 'Linux')\n", kInstallCcache);
  text += "      - template: azure-no-server.yml\n        parameters:\n          command: agent\n";
  if (has_axis(plan, "run")) text += "          run: $(weft_run)\n";
  if (job.leg > 0) text += fmt::format("          until: 5h30m\n          leg: \"{}\"\n", job.leg);
  const std::set<std::string> secrets = secrets_of(plan);
  if (!secrets.empty()) text += "          env:\n";
  for (const std::string& name : secrets) text += fmt::format("            {0}: $({0})\n", name);
  return text;
}

std::string azure_pipeline(const matrix::Plan& plan, const std::vector<MatrixJob>& jobs) {
  std::string text = R"(# Runs weft.yml on Azure's agents. It needs no daemon or secret.
# A job that needs another row's comes in a later stage. When the spec gets deeper, run `weft init --workflow` again.
pool: {vmImage: ubuntu-latest}
variables:
  WEFT_RELEASE: https://github.com/OWNER/weft/releases/download/v)" WEFT_VERSION R"(

jobs:
  - job: plan
    steps:
      - checkout: self
      - template: azure-no-server.yml
        parameters:
          command: plan
          pools: | # what your agents have
)" + pool_lines(plan);
  for (const MatrixJob& job : jobs) text += azure_matrix_job(plan, job);
  return text + fmt::format(R"(
  - job: gate
    dependsOn: [{}]
    condition: always()
    variables:
      run: $[ dependencies.plan.outputs['weft.run'] ]
      needs: $[ convertToJson(dependencies) ]
    steps:
      - checkout: self
      - template: azure-no-server.yml
        parameters: {{command: gate}}
)",
                            ids_of(jobs));
}

}  // namespace

workers::Worker planned_workflow(const matrix::Plan& plan, const std::string& provider) {
  const std::vector<MatrixJob> jobs = matrix_jobs(plan);
  std::string next = "In it, replace OWNER/weft with where your copy of weft is, and add your set-up steps.\n";
  if (runner_axis(plan).empty()) next += "Every row runs on ubuntu-latest; a row's values can choose another runner.\n";
  if (provider == "github")
    return {{{".github/workflows/weft.yml", github_workflow(plan, jobs)}}, next + "Then require the check `gate`."};
  if (provider != "azure")
    throw InputError(
        fmt::format("there is no workflow for {}; {}", quote(provider), suggest(provider, {"github", "azure"})));
  return {{{".azure-pipelines/weft.yml", azure_pipeline(plan, jobs)},
           {".azure-pipelines/azure-no-server.yml", std::string(embedded::azure_no_server())}},
          next + "Then create a pipeline from it."};
}

}  // namespace weft::client::workflows
