#pragma once

#include <string>
#include <vector>

#include "common/check_rules.hpp"
#include "runners/check/package.hpp"

/// Judges what was read. No I/O.
namespace weft::check {

using Packages = std::vector<Package>;

struct Finding {
  std::string rule;
  std::string file;
  std::string member;  ///< empty where it is about the whole file
  std::string message;
  std::string fix;
};

struct Findings {
  std::vector<Finding> breaches;
  std::vector<Finding> notes;  ///< worth knowing, and no failure
};

/// `base` is what sizes_to_json gave on the base branch, or null.
Findings judge(const Packages& packages, const CheckRules& rules, const Json& base);

/// The packages and binaries, with their largest parts and those parts' device code.
Json sizes_to_json(const Packages& packages);

// The parts of `judge`, a file each.
void judge_libraries(const Packages& packages, const CheckRules& rules, Findings& findings);
void judge_device_code(const Packages& packages, const std::set<int>& gpus, Findings& findings);
void judge_sizes(const Packages& packages, int64_t limit, Findings& findings);
void judge_growth(const Packages& packages, const Growth& limit, const Json& base, Findings& findings);

/// A library's name without the hash that auditwheel and delvewheel put in it.
std::string without_hash(std::string name);

}  // namespace weft::check
