#pragma once

#include "client/command.hpp"

/// The daemon's reports, over the folder of --history. They throw InputError.
namespace weft::client::results {

/// As GET /advise/TOPIC, for lto, parallel and overhead.
Json advise_from_history(const Arguments& arguments, const std::string& topic);

/// As GET /compare, with `by`, `a` and `b` in `contrast`.
Json compare_values_in_history(const Arguments& arguments, const Values& contrast);
/// Each is a run's id in the folder, `last`, or a branch for its newest run.
Json compare_runs_in_history(const Arguments& arguments, const std::string& a, const std::string& b);
Json report_tests_in_history(const Arguments& arguments, size_t most);

}  // namespace weft::client::results
