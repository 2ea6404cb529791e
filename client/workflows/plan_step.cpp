#include <fmt/format.h>

#include <algorithm>

#include "client/display/console.hpp"
#include "client/display/plan_text.hpp"
#include "client/results/history.hpp"
#include "client/submission.hpp"
#include "client/workflows/provider.hpp"
#include "client/workflows/stages.hpp"
#include "client/workflows/step.hpp"
#include "common/text.hpp"
#include "matrix/planning/provider_matrix.hpp"
#include "runners/settings/pool_reader.hpp"

namespace weft::client::workflows {
namespace {

constexpr size_t kMostRowsNamed = 30;

// By what its jobs have in common, so that a red row is not named after a job that passed.
std::string row_title(const matrix::ProviderRow& row) {
  const matrix::PlannedJob& first = *row.jobs.front();
  if (row.jobs.size() == 1) return first.name;
  std::vector<std::string> words = split(first.name, '-');
  for (const matrix::PlannedJob* job : row.jobs) {
    const std::vector<std::string> its = split(job->name, '-');
    std::erase_if(words, [&](const std::string& word) { return std::ranges::count(its, word) == 0; });
  }
  return fmt::format("{} ({} jobs)", words.empty() ? fmt::format("row {}", row.share) : join(words, "-"),
                     row.jobs.size());
}

Ticket row_ticket(Ticket ticket, const Row& row, const matrix::Plan& plan) {
  std::vector<std::string> names;
  for (const uint32_t job : row.jobs) {
    names.push_back(plan.jobs[job].name);
    if (ticket.store.empty() && plan.jobs[job].work->cache != CacheUse::off) ticket.store = plan.jobs[job].task;
  }
  ticket.row = row.number;
  ticket.jobs = join(names, " ");
  if (row.needs.size() <= kMostRowsNamed) ticket.needs.emplace(row.needs.begin(), row.needs.end());
  return ticket;
}

Json stage_matrix(const Stage& stage, const matrix::Plan& plan, const Ticket& ticket) {
  std::vector<matrix::ProviderRow> rows;
  for (const Row& row : stage) {
    rows.push_back({row.number, plan.jobs[row.jobs.front()].pool, {}});
    for (const uint32_t job : row.jobs) rows.back().jobs.push_back(&plan.jobs[job]);
  }
  Json whole = matrix::provider_matrix(rows, under_azure() ? "azure" : "github", 0);
  size_t at = 0;
  for (Json& values : under_azure() ? whole : whole["include"]) {
    // An axis keeps its name, and then weft's own member has a longer one.
    values[values.contains("weft_name") ? "weft_name" : "name"] = row_title(rows[at]);
    values[values.contains("weft_run") ? "weft_run" : "run"] = row_ticket(ticket, stage[at], plan).text();
    ++at;
  }
  return whole;
}

}  // namespace

int perform_plan(const Step& step) {
  const Ticket ticket = *step.ticket();
  matrix::PlanContext context{.history = results::planner_history(step.history())};
  if (!step.input("pools").empty()) context.pools = parse_pools(parse_yaml(step.input("pools"), "the input pools"));
  const matrix::Plan plan = matrix::make_plan(read_submission(ticket.arguments()).submission, context);
  show_plan(Console(), matrix::plan_to_text(plan, context, "json"));

  Json matrices = Json::array();
  for (const Stage& stage : stages_of(plan)) matrices.push_back(stage_matrix(stage, plan, ticket));
  if (matrices.size() > 1)
    notice(fmt::format("the rows are in {} stages, and the workflow needs a job for each", matrices.size()));
  set_output("run", ticket.text());
  set_output("empty", matrices.empty() ? "true" : "false");
  set_output("stages", std::to_string(matrices.size()));
  set_output("matrix", dump_json(matrices.empty() ? stage_matrix({}, plan, ticket) : matrices[0]));
  if (!under_azure()) set_output("matrices", dump_json(matrices));
  // Azure's expressions cannot take a part of a JSON text.
  for (size_t at = 1; under_azure() && at < matrices.size(); ++at)
    set_output(fmt::format("matrix{}", at + 1), dump_json(matrices[at]));
  return kExitPassed;
}

}  // namespace weft::client::workflows
