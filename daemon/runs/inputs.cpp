#include "daemon/runs/inputs.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/store/artifacts.hpp"
#include "daemon/store/jobs.hpp"

namespace weft::daemon {

std::vector<Need> Inputs::needs_of(SessionId session) {
  std::vector<Need> needs;
  engine_.inspect([&](const Scheduler& scheduler) {
    const Session* found = scheduler.find_session(session);
    const JobId job = found == nullptr ? 0 : std::max(found->job, found->helps);
    if (job == 0) throw Refusal(Refusal::Why::gone, fmt::format("session {} is over", session));
    const Run& run = *scheduler.find_run(found->run);
    needs = run.needs_of(run.jobs[job - run.first_job]);
  });
  return needs;
}

Inputs::Made Inputs::made_by(const Need& need) {
  const auto database = store_.read();
  const AttemptKey key{need.job, newest_ended_attempt(*database, need.job)};
  if (files_of_attempt(*database, key).lost_artifacts) {
    throw Refusal(Refusal::Why::damaged,
                  fmt::format("retention has removed the artifacts of {}; `weft rerun` makes them again", need.name));
  }
  return {key.attempt, list_artifacts(*database, key)};
}

Inputs::File Inputs::open(JobId taker, AttemptKey need, const std::string& path) {
  auto database = store_.read();
  const bool same_run = require_job(*database, taker).run == require_job(*database, need.job).run;
  const auto artifact = same_run ? find_artifact(*database, need, path) : std::nullopt;
  if (!artifact) {
    throw Refusal(Refusal::Why::not_found,
                  fmt::format("the input {} is gone; rerun job {}, which made it", quote(path), need.job));
  }
  database.reset();
  return {artifacts_.whole_file(need, *artifact), artifact->size};
}

bool Inputs::has_lost_files(Database& database, JobId job) {
  const AttemptKey key{job, newest_ended_attempt(database, job)};
  if (files_of_attempt(database, key).lost_artifacts) return true;
  return std::ranges::any_of(list_artifacts(database, key), [&](const Artifact& artifact) {
    return !artifacts_.damage(key, artifact, ArtifactFiles::Depth::size).empty();
  });
}

std::vector<JobId> Inputs::repeated_with(const Run& run, const std::vector<JobId>& jobs) {
  const auto database = store_.read();
  std::set<uint32_t> repeated;
  std::vector<uint32_t> unvisited;
  const auto repeat = [&](uint32_t index) {
    if (repeated.insert(index).second) unvisited.push_back(index);
  };
  // Sets are shared, so each is looked through once for each reason.
  std::set<uint32_t> checked, released, replaced;

  const auto remake_lost = [&](const NeedSet& set) {
    for (const uint32_t index : set.jobs) {
      const Job& need = run.jobs[index];
      if (need.satisfies() && need.keeps_files() && has_lost_files(*database, run.first_job + index)) repeat(index);
    }
  };
  const auto release_skipped = [&](const NeedSet& set) {
    for (const uint32_t index : set.waiters) {
      if (run.jobs[index].state == State::skipped) repeat(index);
    }
  };
  const auto repeat_takers = [&](const NeedSet& set, const Job& maker) {
    for (const uint32_t index : set.waiters) {
      const Job& taker = run.jobs[index];
      if (taker.state == State::passed || taker.state == State::failed) repeat(index);
      if (taker.state != State::running) continue;
      throw Refusal(Refusal::Why::conflict,
                    fmt::format("{} is running on the files of {}, which would be replaced; wait for it to end",
                                taker.name, maker.name));
    }
  };

  for (const JobId job : jobs) repeat(job - run.first_job);
  while (!unvisited.empty()) {
    const uint32_t index = unvisited.back();
    unvisited.pop_back();
    const Job& job = run.jobs[index];
    for (const uint32_t set : job.needs) {
      if (checked.insert(set).second) remake_lost(run.need_sets[set]);
    }
    for (const uint32_t set : run.member_of[index]) {
      if (released.insert(set).second) release_skipped(run.need_sets[set]);
      if (job.keeps_files() && replaced.insert(set).second) repeat_takers(run.need_sets[set], job);
    }
  }
  std::vector<JobId> further;
  for (const uint32_t index : repeated) {
    if (!std::ranges::binary_search(jobs, run.first_job + index)) further.push_back(run.first_job + index);
  }
  return further;
}

}  // namespace weft::daemon
