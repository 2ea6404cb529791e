#include "daemon/scheduler/records.hpp"

namespace weft::daemon {

void Lane::make_room_for(const Job& job) {
  const Resources& needed = job.rules->resources;
  resources.cpus = std::max(resources.cpus, needed.cpus);
  resources.memory = std::max(resources.memory, needed.memory);
  resources.gpus = std::max(resources.gpus, needed.gpus);
}

std::vector<Need> Run::needs_of(const Job& job) const {
  std::set<uint32_t> indices;
  for (const uint32_t set : job.needs) indices.insert(need_sets[set].jobs.begin(), need_sets[set].jobs.end());
  std::vector<Need> needs;
  needs.reserve(indices.size());
  for (const uint32_t index : indices) needs.push_back({first_job + index, jobs[index].name});
  return needs;
}

bool Run::gives_files_to(const Job& job) const {
  return std::ranges::any_of(job.needs, [&](uint32_t set) { return need_sets[set].keeps_files; });
}

Run make_run(matrix::Plan plan) {
  Run run;
  run.name = std::move(plan.name);
  run.params = std::move(plan.params);
  run.history_params = std::move(plan.history_params);
  run.allow_empty = plan.allow_empty;
  run.jobs.reserve(plan.jobs.size());
  for (auto& planned : plan.jobs) run.jobs.push_back({std::move(planned)});
  for (auto& jobs : plan.need_sets) run.need_sets.push_back({std::move(jobs)});
  for (uint32_t lane = 0; lane < plan.sessions.size(); ++lane) {
    uint32_t order = 0;
    for (const uint32_t index : plan.sessions[lane].jobs) {
      run.jobs[index].lane = lane;
      run.jobs[index].order = order++;
    }
  }
  return run;
}

std::string to_string(Session::Phase phase) {
  constexpr std::array<const char*, 4> kNames{"starting", "running", "closing", "ended"};
  return kNames[static_cast<size_t>(phase)];
}

Duration heartbeat_interval(const PoolConfig& pool) {
  return std::min<Duration>(pool.lease / 4, std::chrono::seconds(5));
}

}  // namespace weft::daemon
