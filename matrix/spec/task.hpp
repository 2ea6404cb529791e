#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/work.hpp"
#include "matrix/expressions/expression.hpp"
#include "matrix/spec/matrix.hpp"

namespace weft::matrix {

/// The text of a task's key, which may differ from job to job. Absent, it renders as empty.
struct Field {
  expressions::Template text;
  Place place;
};

struct Need {
  size_t task = 0;  ///< index into Spec::tasks
  Place place;
  bool optional = false;
  /// The names whose values must agree: the needed task's, then this task's.
  std::vector<std::pair<std::string, std::string>> pairs;
};

struct StepFields {
  Field name;
  std::string run;
  bool spreads = false;  ///< helpers stop after it
};

/// A task with its defaults applied.
struct Task {
  std::string name;
  Place place;
  std::shared_ptr<const Matrix> matrix;
  /// For each column: whether the task's jobs can have it.
  std::vector<bool> has;
  /// For each column: whether a row that lacks it is left out.
  std::vector<bool> requires_value;

  std::optional<expressions::Expression> condition;
  Place condition_place;
  Field because;  ///< why `condition` leaves a job out
  std::vector<Need> needs;

  std::vector<StepFields> steps;
  std::string setup;
  Field shell, timeout, stall, kill_after, cache, resume, spread;
  std::vector<std::pair<std::string, Field>> env;
  std::vector<Field> secrets, artifacts, keep, rescue;
  Field image, container_options;
  std::vector<std::pair<std::string, std::vector<Field>>> check;  ///< each rule's key and items
  std::string recipe;
  Place recipe_place;
  bool reuses = false;
  std::vector<Field> reuse_paths;
  Field reuse_key;
  Checkout checkout;  ///< the spec's

  std::vector<Field> pools, allow_failure;
  Field share, estimate, cpus, memory, gpus, retries;

  bool has_axis(size_t column) const { return has[column] && matrix->columns[column].is_axis(); }
};

}  // namespace weft::matrix
