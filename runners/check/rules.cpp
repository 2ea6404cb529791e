#include "runners/check/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/wildcard.hpp"

namespace weft::check {
namespace {

constexpr const char* kRemakeIt = "Build or copy it again, or leave it out of the files to check.";

void fail_unreadable(const Packages& packages, const CheckRules& rules, Findings& findings) {
  const auto fail = [&](Finding finding, const std::vector<std::pair<const char*, bool>>& dependents) {
    finding.message = "cannot be read: " + finding.message;
    finding.fix = kRemakeIt;
    const size_t before = findings.breaches.size();
    for (const auto& [rule, is_set] : dependents) {
      finding.rule = rule;
      if (is_set) findings.breaches.push_back(finding);
    }
    finding.rule = "read";
    if (findings.breaches.size() == before) findings.notes.push_back(finding);
  };
  const std::pair libraries("libraries", rules.libraries.has_value());
  const std::pair forbid("forbid", rules.forbid.has_value());
  const std::pair glibc("glibc", rules.glibc.has_value());
  const std::pair cuda("cuda", rules.cuda.has_value());
  for (const Package& package : packages) {
    if (!package.error.empty()) {
      // A file that was cut short is small for the wrong reason.
      const bool is_damaged = !package.is_of_other_format;
      fail({.file = package.path, .message = package.error}, {libraries,
                                                              forbid,
                                                              glibc,
                                                              cuda,
                                                              {"size", rules.size && is_damaged},
                                                              {"growth", rules.growth.has_value()},
                                                              {"names", rules.names.has_value()}});
    }
    for (const Binary& binary : package.binaries) {
      if (!binary.linkage_error.empty()) {
        fail({"", binary.file, binary.member, binary.linkage_error}, {libraries, forbid, glibc, cuda});
      } else if (!binary.device_code_error.empty()) {
        fail({"", binary.file, binary.member, binary.device_code_error}, {cuda});
      }
    }
  }
}

// Beside packages that have names, other files are logs and the like.
void judge_names(const Packages& packages, const Globs& names, Findings& findings) {
  const bool has_named = std::ranges::any_of(packages, &Package::is_installable);
  for (const Package& package : packages) {
    if (!package.error.empty() || (has_named && !package.is_installable())) continue;
    if (has_named && package.name.empty()) {
      findings.breaches.push_back({"names", package.path, "", "has no name in its metadata", kRemakeIt});
      continue;
    }
    const std::string file = file_name_of(package.path);
    const auto fits_file = [&](const std::string& glob) {
      return (!has_named || glob.find('.') != std::string::npos) && name_matches(glob, file);
    };
    if (std::ranges::any_of(names, fits_file)) continue;
    if (has_named && is_listed_package(names, package.name, package.kind != Package::Kind::conda)) continue;
    findings.breaches.push_back(
        {"names", package.path, "",
         fmt::format("has the name {}, which is not on the list", quote(has_named ? package.name : file)),
         "Rename the package, or register the name where you publish and add it to `names`."});
  }
}

// A log alone meets every rule about binaries.
void require_a_subject(const Packages& packages, const CheckRules& rules, Findings& findings) {
  const auto is_subject = [](const Package& package) {
    return package.kind != Package::Kind::loose || !package.binaries.empty() || !package.error.empty();
  };
  if (packages.empty() || !(rules.libraries || rules.forbid || rules.glibc) ||
      std::ranges::any_of(packages, is_subject))
    return;
  findings.breaches.push_back({"check", packages[0].path, "", "is no package or binary, and nor is any other file",
                               "Name what the build makes, and see that it was made."});
}

}  // namespace

Findings judge(const Packages& packages, const CheckRules& rules, const Json& base) {
  Findings findings;
  fail_unreadable(packages, rules, findings);
  require_a_subject(packages, rules, findings);
  judge_libraries(packages, rules, findings);
  if (rules.cuda) judge_device_code(packages, *rules.cuda, findings);
  if (rules.size) judge_sizes(packages, *rules.size, findings);
  if (rules.growth) judge_growth(packages, *rules.growth, base, findings);
  if (rules.names) judge_names(packages, *rules.names, findings);
  return findings;
}

}  // namespace weft::check
