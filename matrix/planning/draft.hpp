#pragma once

#include <vector>

#include "matrix/plan.hpp"
#include "matrix/spec/spec.hpp"

namespace weft::matrix {

/// What only planning needs to know of a job.
struct JobNotes {
  size_t task = 0;
  Duration setup{0};  ///< measured
};

/// A plan in the making. Each stage below adds to it, in this order, and throws InputError.
struct Draft {
  const Spec& spec;
  Allowance& allowance;
  Plan plan;
  std::vector<JobNotes> notes;  ///< one for each job

  const Task& task_of(size_t job) const { return spec.tasks[notes[job].task]; }
};

/// All the stages, for the spec of that submission.
Plan plan_spec(const Spec& spec, Allowance& allowance, const Submission& submission, const PlanContext& context);

/// Expands the tasks into jobs, with their values, work, rules, share and stated estimate.
void add_jobs(Draft& draft, const Submission& submission);
/// Gives each job a name that is unique, whatever the case of its letters, and safe as a path.
void name_jobs(Draft& draft);
void link_needs(Draft& draft);
/// Keeps the jobs that have these values, and what they need.
void select_jobs(Draft& draft, const Values& where);
/// Picks each job's pool, and its estimate there.
void choose_pools(Draft& draft, const Submission& submission, const PlanContext& context);
/// Measures the chains and packs the sessions.
void plan_sessions(Draft& draft, const PlanContext& context);

}  // namespace weft::matrix
