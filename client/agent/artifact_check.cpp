#include "client/agent/artifact_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runners/check/findings_json.hpp"

namespace weft::client::agent {
namespace {

constexpr size_t kMostFindingsReported = 50;
// These come with every list of jobs.
constexpr ptrdiff_t kMostBreachesInJob = 5;

}  // namespace

std::vector<std::string> check_artifacts(const protocol::Assignment& job, const std::vector<KeptFile>& files,
                                         const fs::path& scratch, protocol::Report& report) {
  check::Packages packages;
  for (const KeptFile& kept : files)
    std::ranges::move(check::read_packages(kept.file, kept.path, scratch), std::back_inserter(packages));
  check::Findings findings = check::judge(packages, check_rules_from_json(job.work.check), job.base_sizes);
  if (files.empty()) {
    findings.breaches.push_back(
        {"check", "the job", "", "kept no file to check", "Make `artifacts` name what it builds."});
  }
  report.details["check"] = check::findings_to_json(findings, kMostFindingsReported);
  report.details["check"]["files"] = check::sizes_to_json(packages);
  if (findings.breaches.empty()) return {};

  const size_t others = findings.breaches.size() - 1;
  report.state = State::failed;
  report.cause = Cause::output_validation;
  report.retry = false;
  report.evidence = describe(findings.breaches[0]) + (others > 0 ? fmt::format(", and {} more", others) : "");
  report.advice = findings.breaches[0].fix;
  std::vector<std::string> lines;
  lines.reserve(findings.breaches.size());
  for (const check::Finding& breach : findings.breaches) lines.push_back(describe(breach) + ". " + breach.fix);
  report.details["breaches"] =
      std::vector(lines.begin(), lines.begin() + std::min<ptrdiff_t>(std::ssize(lines), kMostBreachesInJob));
  return lines;
}

}  // namespace weft::client::agent
