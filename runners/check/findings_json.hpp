#pragma once

#include "runners/check/rules.hpp"

namespace weft::check {

/// {passed, breach_count, breaches, notes}, with at most `most` of either list.
Json findings_to_json(const Findings& findings, size_t most = SIZE_MAX);

/// One line: the file, the member, the rule and what is wrong.
std::string describe(const Finding& finding);

/// All that was read of a package.
Json package_to_json(const Package& package);

}  // namespace weft::check
