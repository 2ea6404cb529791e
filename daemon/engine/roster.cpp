#include "daemon/engine/roster.hpp"

#include <utility>

namespace weft::daemon {

Roster::Roster(const std::vector<PoolConfig>& pools) {
  for (const PoolConfig& pool : pools) loads_[pool.name] = {};
}

void Roster::reset(const Scheduler& scheduler) {
  const std::lock_guard lock(mutex_);
  posts_.clear();
  for (const auto& [id, session] : scheduler.sessions()) copy_session(scheduler, id);
  copy_loads(scheduler);
}

void Roster::update(const Scheduler& scheduler, const Effects& effects) {
  const std::lock_guard lock(mutex_);
  for (const SessionId id : effects.sessions) copy_session(scheduler, id);
  for (const auto& action : effects.actions) copy_session(scheduler, action.session);
  copy_loads(scheduler);
}

void Roster::copy_session(const Scheduler& scheduler, SessionId id) {
  const Session& session = *scheduler.find_session(id);
  const PoolConfig* pool = scheduler.find_pool(session.pool);
  if (session.phase >= Session::Phase::closing || pool == nullptr) {
    posts_.erase(id);
    return;
  }
  const Run& run = *scheduler.find_run(session.run);
  Post post{.key = session.key, .run = run.id, .cancelled = run.cancelled, .heartbeat = heartbeat_interval(*pool)};
  post.helper = session.helps != 0;
  if (const JobId its_job = post.helper ? session.helps : session.job; its_job != 0) {
    const Job& job = run.jobs[its_job - run.first_job];
    post.attempt = {its_job, job.attempt};
    post.cache = job.work->cache;
  }
  posts_[id] = post;
}

void Roster::copy_loads(const Scheduler& scheduler) {
  for (auto& [pool, load] : loads_) load = scheduler.load(pool);
}

std::map<SessionId, Time> Roster::take_heard() {
  const std::lock_guard lock(mutex_);
  return std::exchange(heard_, {});
}

Samples Roster::take_samples() {
  const std::lock_guard lock(mutex_);
  return std::exchange(samples_, {});
}

StoredCompiles Roster::take_stored_compiles() {
  const std::lock_guard lock(mutex_);
  return std::exchange(stored_compiles_, {});
}

void Roster::count_stored_compile(JobId job, SessionId session) {
  const std::lock_guard lock(mutex_);
  ++stored_compiles_[{job, session}];
}

std::optional<Roster::Post> Roster::find(SessionId session) {
  const std::lock_guard lock(mutex_);
  const auto found = posts_.find(session);
  return found == posts_.end() ? std::nullopt : std::optional(found->second);
}

void Roster::hear(SessionId session, Time at) {
  const std::lock_guard lock(mutex_);
  heard_[session] = at;
}

void Roster::add_samples(AttemptKey key, const std::vector<protocol::Sample>& samples) {
  // They pile up only while the database cannot be written.
  constexpr size_t kMostWaiting = 20'000;
  if (samples.empty()) return;
  const std::lock_guard lock(mutex_);
  auto& waiting = samples_[key];
  if (waiting.size() < kMostWaiting) waiting.insert(waiting.end(), samples.begin(), samples.end());
}

Scheduler::Load Roster::load(const std::string& pool) {
  const std::lock_guard lock(mutex_);
  return loads_.at(pool);
}

}  // namespace weft::daemon
