#pragma once

#include <string>

#include "common/json.hpp"

namespace weft::report_page {

/// A run as one page of Markdown: its verdict, failures, matrix and times. `run` is the API's, with all its `jobs`.
/// Any member may be absent or of another type. The page names no id, pool or address, and does not depend on the order
/// of the jobs, so that a daemon and a results folder give the same one. It has at most 60,000 bytes, so it fits a
/// comment on GitHub.
std::string render(const Json& run);

}  // namespace weft::report_page
