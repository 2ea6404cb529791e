#include "daemon/runs/test_reports.hpp"

#include "daemon/store/jobs.hpp"
#include "daemon/store/trials.hpp"
#include "dashboards/reports/standing/test_history.hpp"
#include "dashboards/reports/standing/verdicts.hpp"

namespace weft::daemon {
namespace {

std::vector<JobRecord> jobs_with_verdicts(Database& database, RunId run) {
  std::vector<JobRecord> jobs = list_jobs(database, run, 0, INT64_MAX);
  std::erase_if(jobs, [](const JobRecord& job) { return job.state != State::passed && job.state != State::failed; });
  return jobs;
}

std::vector<reports::JobVerdict> verdicts_of_run(Database& database, RunId run) {
  std::vector<reports::JobVerdict> verdicts;
  for (const JobRecord& job : jobs_with_verdicts(database, run)) {
    auto trial = find_trial(database, {job.id, job.attempt});
    if (!trial) continue;
    verdicts.push_back({job.name, std::move(*trial)});
  }
  return verdicts;
}

}  // namespace

Json report_tests(Database& database, RunId run, std::string_view part, size_t most) {
  reports::TestHistory history(part);
  for (const JobRecord& job : jobs_with_verdicts(database, run)) {
    const reports::Trials trials = trials_up_to(database, {job.id, job.attempt}, reports::kTestHistoryLength);
    if (!trials.empty()) history.add({job.id, job.name, job.task, job.matrix}, trials);
  }
  return history.report(most);
}

Json compare_run_verdicts(Database& database, RunId before, RunId after) {
  return reports::compare_verdicts(verdicts_of_run(database, before), verdicts_of_run(database, after));
}

}  // namespace weft::daemon
