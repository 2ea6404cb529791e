#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "matrix/plan.hpp"

namespace weft::client::workflows {

/// The jobs that one of a workflow's runners takes.
struct Row {
  size_t number = 0;
  std::vector<uint32_t> jobs;
  std::set<size_t> needs;  ///< the other rows whose results it reads, by number
};

/// Rows that can run at once; no more than GitHub takes in a matrix.
using Stage = std::vector<Row>;

/// A plan's sessions as stages to run one after another, since rows that share no daemon cannot wait for each other.
/// A job comes as early as it can: after each job that it needs from another row. A session is cut where its jobs
/// differ in that.
std::vector<Stage> stages_of(const matrix::Plan& plan);

}  // namespace weft::client::workflows
