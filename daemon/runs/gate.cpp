#include "daemon/runs/gate.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {
namespace {

std::string describe_counts(const RunRecord& run) {
  std::vector<std::string> parts;
  for (size_t state = 0; state < run.counts.size(); ++state) {
    if (run.counts[state] != 0)
      parts.push_back(fmt::format("{} {}", run.counts[state], to_string(static_cast<State>(state))));
  }
  return join(parts, ", ");
}

std::string gate_detail(const RunRecord& run) {
  if (!run.was_scheduled()) return "the run was only recorded, so no plan says which jobs it should have";
  if (run.state == State::held) return "the run is held: " + run.reason;
  if (!has_ended(run.state)) return "the run has not ended: " + describe_counts(run);
  if (run.partial) return "the run was cut down by --where; run the whole matrix";
  if (run.job_count() == 0)
    return run.state == State::passed ? "the plan has no jobs, which `allow-empty` permits" : run.reason;
  if (run.state == State::passed && run.count(State::failed) != 0) return describe_counts(run) + " as allowed";
  return describe_counts(run) + (run.reason.empty() ? "" : "; " + run.reason);
}

void weigh_code(Gate& gate, const CodeOfRun& found) {
  const std::string jobs = found.job + (found.jobs > 1 ? fmt::format(" and {} more", found.jobs - 1) : "");
  switch (found.code) {
    case Code::same: break;
    case Code::merged: gate.detail += "; " + jobs + " ran on another commit, taken for the merge commit"; break;
    case Code::edited: gate.detail += "; " + jobs + " ran with other local changes than the run began with"; break;
    case Code::foreign:
      gate.passed = false;
      gate.detail += "; " + jobs + " ran on other code than the run's; start a new run";
  }
}

}  // namespace

Gate judge_run(Database& database, RunId id) {
  const RunRecord run = require_run(database, id);
  Gate gate{.run = id, .state = run.state, .detail = gate_detail(run), .jobs = unsatisfied_jobs(database, id, 100)};
  gate.passed = run.state == State::passed && !run.partial && run.was_scheduled() && gate.jobs.empty();
  weigh_code(gate, code_of_run(database, id));
  return gate;
}

std::string run_url(const std::string& url, RunId id) { return fmt::format("{}/#/runs/{}", url, id); }

}  // namespace weft::daemon
