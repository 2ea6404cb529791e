#include "matrix/planning/forecast.hpp"

#include <functional>
#include <map>
#include <queue>
#include <set>

#include "matrix/planning/pools.hpp"

namespace weft::matrix {
namespace {

template <typename T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// Plays the plan through. A session opens once it has a job that is ready and its pool has room. It closes when it
/// has none, and pays for its setup again if it reopens.
class Rehearsal {
 public:
  Rehearsal(const Plan& plan, const PlanContext& context)
      : plan_(plan), jobs_(plan.jobs.size()), sets_(plan.need_sets.size()), sessions_(plan.sessions.size()) {
    const PoolTable table(context);
    for (uint32_t index = 0; index < sessions_.size(); ++index) {
      const PlannedSession& session = plan.sessions[index];
      PoolState& pool = pools_[session.pool];
      if (const PoolConfig* config = table.find(session.pool)) pool = {config->sessions, config->price_per_minute};
      sessions_[index].pool = &pool;
      for (uint32_t at = 0; at < session.jobs.size(); ++at)
        jobs_[session.jobs[at]] = {.session = index, .position = at};
    }
    for (uint32_t job = 0; job < jobs_.size(); ++job) {
      jobs_[job].unmet = plan.jobs[job].needs.size();
      for (const uint32_t set : plan.jobs[job].needs) sets_[set].waiting.push_back(job);
    }
    for (uint32_t set = 0; set < sets_.size(); ++set) {
      sets_[set].unfinished = plan.need_sets[set].size();
      for (const uint32_t job : plan.need_sets[set]) jobs_[job].member_of.push_back(set);
    }
  }

  Forecast play() {
    for (uint32_t job = 0; job < jobs_.size(); ++job) {
      if (jobs_[job].unmet == 0) make_ready(job);
    }
    open_sessions();
    while (!endings_.empty()) {
      const auto [time, job] = endings_.top();
      endings_.pop();
      forecast_.duration = time;
      finish(job);
      open_sessions();
    }
    return forecast_;
  }

 private:
  struct PoolState {
    int64_t room = INT64_MAX;
    double price_per_minute = 0;
    LeastFirst<uint32_t> waiting;
  };
  struct SessionState {
    PoolState* pool = nullptr;
    bool active = false;  ///< open, or waiting for room
    LeastFirst<uint32_t> ready;
  };
  struct JobState {
    uint32_t session = 0;
    uint32_t position = 0;
    size_t unmet = 0;
    std::vector<uint32_t> member_of;
  };
  struct SetState {
    size_t unfinished = 0;
    std::vector<uint32_t> waiting;
  };

  void make_ready(uint32_t job) {
    SessionState& session = sessions_[jobs_[job].session];
    session.ready.push(jobs_[job].position);
    if (session.active) return;
    session.active = true;
    session.pool->waiting.push(jobs_[job].session);
    changed_.insert(session.pool);
  }

  void open_sessions() {
    for (PoolState* pool : changed_) {
      for (; pool->room > 0 && !pool->waiting.empty(); pool->waiting.pop()) {
        --pool->room;
        ++forecast_.sessions;
        start_next(pool->waiting.top(), plan_.sessions[pool->waiting.top()].setup);
      }
    }
    changed_.clear();
  }

  void start_next(uint32_t index, Duration setup) {
    SessionState& session = sessions_[index];
    const uint32_t job = plan_.sessions[index].jobs[session.ready.top()];
    session.ready.pop();
    const PlannedJob& planned = plan_.jobs[job];
    const Duration length = setup * planned.legs + planned.estimate;
    endings_.emplace(forecast_.duration + length, job);
    const double minutes = to_seconds(length) / 60 * (1 + planned.helpers);
    forecast_.runner_minutes += minutes;
    forecast_.price += minutes * session.pool->price_per_minute;
  }

  void finish(uint32_t job) {
    for (const uint32_t set : jobs_[job].member_of) {
      if (--sets_[set].unfinished > 0) continue;
      for (const uint32_t waiting : sets_[set].waiting) {
        if (--jobs_[waiting].unmet == 0) make_ready(waiting);
      }
    }
    SessionState& session = sessions_[jobs_[job].session];
    if (!session.ready.empty()) return start_next(jobs_[job].session, Duration(0));
    session.active = false;
    ++session.pool->room;
    changed_.insert(session.pool);
  }

  const Plan& plan_;
  std::vector<JobState> jobs_;
  std::vector<SetState> sets_;
  std::vector<SessionState> sessions_;
  std::map<std::string, PoolState> pools_;
  std::set<PoolState*> changed_;
  LeastFirst<std::pair<Duration, uint32_t>> endings_;
  Forecast forecast_;
};

}  // namespace

Forecast make_forecast(const Plan& plan, const PlanContext& context) { return Rehearsal(plan, context).play(); }

}  // namespace weft::matrix
