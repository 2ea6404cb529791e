#include "client/results/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/crypto.hpp"

namespace weft::client::results {
namespace {

std::string obstacle_of(const Entry& need) {
  if (need.satisfies()) return "";
  if (!need.problem.empty()) return fmt::format("it needs {}, and {}", need.name, need.evidence);
  return fmt::format("it needs {}, which {}{}", need.name, need.state == State::failed ? "" : "was ",
                     to_string(need.state));
}

}  // namespace

Entry entry_of(std::string name, JobResults results) {
  Entry entry{std::move(results), std::move(name)};
  if (entry.problem.empty()) entry.state = entry.attempts.back().record.report.state;
  return entry;
}

bool is_allowed_to_fail(const matrix::PlannedJob& job, const protocol::Report& report) {
  const matrix::JobRules& rules = *job.rules;
  const auto within = member_or<std::string>(report.details, "within", "");
  const auto covers_it = [&](Cause chosen) { return covers(chosen, report.cause.value_or(Cause::unknown), within); };
  return report.state == State::failed &&
         (rules.allow_any_failure || std::ranges::any_of(rules.allowed_causes, covers_it));
}

const Entry& Ledger::entry(uint32_t job) {
  if (const auto known = entries_.find(job); known != entries_.end()) return known->second;
  const matrix::PlannedJob& planned = plan_.jobs[job];
  Entry entry = entry_of(planned.name, reader_.read_job(planned.name, run_, work_digest(*planned.work)));
  entry.planned = &planned;
  if (const Attempt* last = entry.counted()) entry.allowed_failure = is_allowed_to_fail(planned, last->record.report);
  return entries_[job] = std::move(entry);
}

const Entry& Ledger::judge(uint32_t job) {
  const Needs needs = needs_of(job);
  entry(job);
  Entry& entry = entries_[job];
  const Attempt* last = entry.counted();
  if (!needs.obstacle.empty()) {
    entry = {{std::move(entry.attempts)}, entry.name, entry.planned, State::skipped, needs.obstacle};
  } else if (last != nullptr && last->record.inputs != needs.digest) {
    entry = {{std::move(entry.attempts), "inputs", "it ran on other artifacts than the jobs that it needs have now"},
             entry.name,
             entry.planned};
  }
  return entry;
}

Ledger::Needs Ledger::needs_of(uint32_t job) {
  Needs all;
  for (const uint32_t set : plan_.jobs[job].needs) {
    const Needs& needs = need_set(set);
    if (all.obstacle.empty()) all.obstacle = needs.obstacle;
    if (!needs.digest.empty()) all.digest = sha256_hex(all.digest + needs.digest);
  }
  return all;
}

const Ledger::Needs& Ledger::need_set(uint32_t set) {
  if (const auto known = sets_.find(set); known != sets_.end()) return known->second;
  Needs needs;
  for (const uint32_t job : plan_.need_sets[set]) {
    const Entry& need = entry(job);
    needs.obstacle = obstacle_of(need);
    if (!needs.obstacle.empty()) break;
    for (const Artifact& artifact : need.attempts.back().record.artifacts)
      needs.digest = sha256_hex(needs.digest + need.name + '/' + artifact.path + artifact.sha256);
  }
  return sets_[set] = needs;
}

}  // namespace weft::client::results
