#include "daemon/runs/inputs.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/store/artifacts.hpp"
#include "daemon/store/jobs.hpp"

namespace weft::daemon {

std::vector<Inputs::Need> Inputs::needs_of(SessionId session) {
  std::vector<Need> needs;
  engine_.inspect([&](const Scheduler& scheduler) {
    const Session* found = scheduler.find_session(session);
    if (found == nullptr || found->job == 0)
      throw Refusal(Refusal::Why::gone, fmt::format("session {} is over", session));
    const Run& run = *scheduler.find_run(found->run);
    std::set<uint32_t> indices;
    for (const uint32_t set : run.jobs[found->job - run.first_job].needs) {
      indices.insert(run.need_sets[set].jobs.begin(), run.need_sets[set].jobs.end());
    }
    for (const uint32_t index : indices) {
      needs.push_back({run.first_job + index, run.jobs[index].name, run.jobs[index].keeps_files()});
    }
  });
  return needs;
}

Inputs::Made Inputs::made_by(const Need& need) {
  const auto database = store_.read();
  const AttemptKey key{need.job, newest_ended_attempt(*database, need.job)};
  return {key.attempt, list_artifacts(*database, key)};
}

Inputs::File Inputs::open(JobId taker, AttemptKey need, const std::string& path) {
  const auto database = store_.read();
  const bool same_run = require_job(*database, taker).run == require_job(*database, need.job).run;
  const auto artifact = same_run ? find_artifact(*database, need, path) : std::nullopt;
  if (!artifact) {
    throw Refusal(Refusal::Why::not_found,
                  fmt::format("the input {} is gone; rerun job {}, which made it", quote(path), need.job));
  }
  return {artifacts_.file(need, path), artifact->size};
}

}  // namespace weft::daemon
