#pragma once

#include "matrix/planning/draft.hpp"

namespace weft::matrix {

/// The recipes that a spec's `check` may read, by their paths from its folder. Those that exist go in
/// Submission::files.
std::vector<std::string> recipes_of(const Yaml& document);

/// Throws InputError where a job's recipe would build a package that its `names` does not list.
void check_output_names(Draft& draft, const Submission& submission);

}  // namespace weft::matrix
