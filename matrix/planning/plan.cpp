#include "matrix/plan.hpp"

#include <set>

#include "matrix/planning/draft.hpp"
#include "matrix/planning/output_names.hpp"

namespace weft::matrix {

Plan make_plan(const Submission& submission, const PlanContext& context) {
  Allowance allowance;
  return plan_spec(read_spec(submission, allowance), allowance, submission, context);
}

Plan plan_spec(const Spec& spec, Allowance& allowance, const Submission& submission, const PlanContext& context) {
  Draft draft{spec, allowance, {.name = spec.name, .allow_empty = spec.allow_empty}};
  Plan& plan = draft.plan;
  for (const Param& param : spec.params) {
    plan.params.emplace_back(param.name, param.value);
    if (param.in_history) plan.history_params.emplace_back(param.name, param.value);
  }
  // Defaults are read once for each task, and warn each time.
  std::set<std::string_view> seen;
  for (const std::string& warning : spec.warnings) {
    if (seen.insert(warning).second) plan.warnings.push_back(warning);
  }

  add_jobs(draft, submission);
  name_jobs(draft);
  link_needs(draft);
  select_jobs(draft, submission.where);
  check_output_names(draft, submission);
  choose_pools(draft, submission, context);
  plan_sessions(draft, context);
  if (plan.jobs.empty() && !plan.allow_empty) {
    plan.warnings.push_back(submission.spec_name +
                            ": the plan has no jobs, which fails a run unless `allow-empty` holds; "
                            "`weft plan --explain` says what removed them");
  }
  return std::move(plan);
}

}  // namespace weft::matrix
