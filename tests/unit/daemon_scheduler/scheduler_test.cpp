#include "daemon/scheduler/scheduler.hpp"

#include <catch2/catch.hpp>

namespace weft::daemon {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

struct Wanted {
  std::string name;
  uint32_t lane = 0;
  Duration estimate{0};
  std::vector<uint32_t> needs;
  matrix::JobRules rules{{"small"}};
  Work work;
};

const PoolConfig kSmall{.name = "small", .sessions = 2, .cap = 4h, .runner = {4, 16}, .lease = 100h};
const PoolConfig kLarge{.name = "large", .sessions = 2, .cap = 8h, .runner = {16, 64}, .lease = 100h};

// One scheduler, and the sessions that it has asked for.
struct Rig {
  explicit Rig(const std::vector<PoolConfig>& pools = {kSmall, kLarge}, RetryPolicy retries = {})
      : scheduler(pools, retries, "key", 0) {
    scheduler.set_time(now);
  }

  void submit(RunId id, const std::vector<Wanted>& jobs) {
    matrix::Plan plan;
    for (const Wanted& job : jobs) {
      plan.sessions.resize(std::max<size_t>(plan.sessions.size(), job.lane + 1));
      plan.sessions[job.lane].jobs.push_back(plan.jobs.size());
      plan.jobs.push_back({.name = job.name,
                           .work = std::make_shared<Work>(job.work),
                           .rules = std::make_shared<matrix::JobRules>(job.rules),
                           .pool = job.rules.pools[0],
                           .estimate = job.estimate});
      if (job.needs.empty()) continue;
      plan.jobs.back().needs = {static_cast<uint32_t>(plan.need_sets.size())};
      plan.need_sets.push_back(job.needs);
    }
    Run run = make_run(std::move(plan));
    run.id = id;
    run.first_job = 100 * id;
    run.retries_left = scheduler.retry_budget(jobs.size());
    scheduler.add_run(std::move(run));
    settle();
  }

  void settle() {
    for (const auto& action : scheduler.settle().actions) {
      if (action.kind == Effects::Action::Kind::start) started.push_back(action.session);
    }
  }

  void pass(Duration time) {
    scheduler.set_time(now += time);
    scheduler.tick();
    settle();
  }

  // The name of the job that the session is given; empty, and the runner leaves, where there is none.
  std::string take(SessionId id) {
    if (scheduler.find_session(id)->phase == Session::Phase::starting) scheduler.join(id, {.instance = "agent"});
    const auto next = scheduler.next(id, std::nullopt, false);
    if (!next.job) scheduler.runner_ended(id, Cause::runner_lost, "", false);
    settle();
    return next.job ? next.job->name : "";
  }

  void finish(SessionId id, std::optional<Cause> cause = std::nullopt, bool retry = false) {
    const auto job = scheduler.assignment(*scheduler.find_session(id));
    scheduler.finish(id, {job.job, job.attempt, cause ? State::failed : State::passed, 1, cause, retry});
    settle();
  }

  Names states(RunId id = 1) const {
    Names names;
    for (const Job& job : scheduler.find_run(id)->jobs) names.push_back(to_string(job.state));
    return names;
  }
  const Job& job(size_t index) const { return scheduler.find_run(1)->jobs[index]; }

  Time now{1h};
  Scheduler scheduler;
  std::vector<SessionId> started;
};

}  // namespace

TEST_CASE("a pool's limit holds across runs, and a free place goes to the run that has none") {
  Rig rig;
  rig.submit(1, {{"a", 0}, {"b", 1}, {"c", 2}});
  rig.submit(2, {{"x", 0}});
  REQUIRE(rig.started.size() == 2);
  CHECK(rig.take(1) == "a");
  rig.finish(1);
  CHECK(rig.started.size() == 2);
  CHECK(rig.take(1).empty());
  CHECK(rig.take(3) == "x");
}

TEST_CASE("pools that share a capacity stay within it together") {
  PoolConfig small = kSmall;
  PoolConfig large = kLarge;
  small.capacity_group = large.capacity_group = "account";
  small.capacity = large.capacity = {.cpus = 20};
  Rig rig({small, large});
  rig.submit(1, {{"a", 0}, {"b", 1}, {.name = "c", .lane = 2, .rules = {{"large"}}}});
  CHECK(rig.scheduler.load("small").open == 1);
  CHECK(rig.scheduler.load("large").open == 1);
}

TEST_CASE("a job that the time left cannot hold moves to a new session") {
  Rig rig;
  rig.submit(1, {{"first", 0, 1h}, {"second", 0, 2h}});
  CHECK(rig.take(1) == "first");
  rig.pass(119min);
  rig.finish(1);
  CHECK(rig.take(1).empty());
  CHECK(rig.take(2) == "second");
}

TEST_CASE("a failure skips all that wait for it, and a rerun brings back only those") {
  Rig rig;
  rig.submit(1, {{"good", 0}, {"bad", 0}, {"test", 1, 0s, {1}}, {"pack", 2, 0s, {0, 2}}});
  rig.take(1);
  rig.finish(1);
  rig.take(1);
  rig.finish(1, Cause::compile_error);
  CHECK(rig.states() == Names{"passed", "failed", "skipped", "skipped"});
  CHECK(rig.job(2).reason == "it needs bad, which failed");
  CHECK(rig.scheduler.rerun(1, {101}, "") == std::vector<JobId>{101, 102, 103});
  CHECK(rig.states() == Names{"passed", "queued", "queued", "queued"});
}

TEST_CASE("a job stays skipped while another of its needs stays failed") {
  Rig rig;
  rig.submit(1, {{"a", 0}, {"b", 0}, {"both", 1, 0s, {0, 1}}});
  for (int job = 0; job < 2; ++job) {
    rig.take(1);
    rig.finish(1, Cause::compile_error);
  }
  CHECK(rig.scheduler.rerun(1, {100}, "") == std::vector<JobId>{100});
  CHECK(rig.states() == Names{"queued", "failed", "skipped"});
}

TEST_CASE("retries wait longer each time, and end with the job's count") {
  Rig rig;
  rig.submit(1, {{"flaky"}});
  for (const Duration pause : {2s, 8s}) {
    const SessionId session = rig.started.back();
    rig.take(session);
    rig.finish(session, Cause::network, true);
    CHECK(rig.take(session).empty());
    rig.pass(pause - 1ms);
    CHECK(rig.started.back() == session);
    rig.pass(1ms);
  }
  CHECK(rig.take(3) == "flaky");
  rig.finish(3, Cause::network, true);
  CHECK(rig.states() == Names{"failed"});
}

TEST_CASE("retries end with the run's budget") {
  Rig rig({kSmall}, {.budget = 1});
  rig.submit(1, {{"a"}, {"b"}});
  for (int job = 0; job < 2; ++job) {
    rig.take(1);
    rig.finish(1, Cause::network, true);
  }
  CHECK(rig.states() == Names{"queued", "failed"});
  CHECK_THAT(rig.job(1).reason, Catch::Contains("budget"));
}

TEST_CASE("out of memory gets a fresh session if it began late, then each larger pool once") {
  Rig rig;
  rig.submit(1, {{"first"}, {.name = "hungry", .rules = {{"small", "large"}}}});
  rig.take(1);
  rig.finish(1);
  Names pools;
  for (SessionId session = 1; rig.job(1).state == State::queued; session = rig.started.back()) {
    REQUIRE(rig.take(session) == "hungry");
    pools.push_back(rig.scheduler.find_session(session)->pool);
    rig.finish(session, Cause::out_of_memory);
  }
  CHECK(pools == Names{"small", "small", "large"});
  CHECK(rig.job(1).state == State::failed);
}

TEST_CASE("out of memory passes over a larger pool that lacks the job's secret") {
  PoolConfig small = kSmall;
  PoolConfig huge = kLarge;
  huge.name = "huge";
  small.secrets = {"KEY"};
  huge.secrets = {"KEY"};
  Rig rig({small, kLarge, huge});
  rig.submit(1, {{.name = "hungry", .rules = {{"small", "large", "huge"}}, .work = {.secrets = {"KEY"}}}});
  rig.take(1);
  rig.finish(1, Cause::out_of_memory);
  CHECK(rig.job(0).pool == "huge");
}

TEST_CASE("time in which the daemon could not listen does not count against a lease") {
  PoolConfig pool = kSmall;
  pool.lease = 3min;
  Rig rig({pool});
  rig.submit(1, {{"job"}});
  rig.take(1);
  rig.pass(1min);
  rig.scheduler.set_time(rig.now += 1h);
  rig.scheduler.excuse(1h);
  rig.pass(119s);
  CHECK(rig.states() == Names{"running"});
  rig.pass(2s);
  CHECK(rig.states() == Names{"queued"});
}

TEST_CASE("after its lease, an agent can neither report nor upload") {
  PoolConfig pool = kSmall;
  pool.lease = 3min;
  Rig rig({pool});
  rig.submit(1, {{"job"}});
  rig.take(1);
  rig.pass(3min + 1s);
  rig.pass(2s);
  CHECK(rig.take(2) == "job");
  rig.scheduler.finish(1, {100, 1, State::passed});
  CHECK(rig.states() == Names{"running"});
  CHECK_FALSE(rig.scheduler.carries(1, 100, 1));
  CHECK_FALSE(rig.scheduler.carries(1, 100, 2));
  CHECK_THROWS_AS(rig.scheduler.join(1, {.instance = "agent"}), Refusal);
}

TEST_CASE("a lost reply gives the same job again, not a second attempt") {
  Rig rig;
  rig.submit(1, {{"a"}, {"b"}});
  CHECK(rig.take(1) == "a");
  CHECK(rig.take(1) == "a");
  CHECK(rig.job(0).attempt == 1);
  CHECK_THROWS_AS(rig.scheduler.join(1, {.instance = "another"}), Refusal);
}

TEST_CASE("a session that never starts fails its jobs, and keeps its place until the runner is gone") {
  Rig rig;
  rig.submit(1, {{"job"}});
  rig.pass(kSmall.start_timeout + 1s);
  CHECK(rig.states() == Names{"failed"});
  CHECK(rig.scheduler.load("small").open == 1);
}

TEST_CASE("each waiting job has the reason that holds it back") {
  PoolConfig narrow = kSmall;
  narrow.capacity.cpus = 6;
  PoolConfig single = kLarge;
  single.sessions = 1;
  Rig rig({narrow, single});
  rig.submit(1, {{"first"},
                 {"second"},
                 {"wide", 1},
                 {"last", 2, 0s, {0, 1}},
                 {"big", 3, 0s, {}, {{"large"}}},
                 {"next", 4, 0s, {}, {{"large"}}}});
  const auto reasons = [&] {
    Names found;
    for (const Wait& wait : rig.scheduler.waits(1)) found.push_back(to_string(wait.reason) + ": " + wait.detail);
    return found;
  };
  const SessionId large = rig.started[0];
  REQUIRE(rig.take(rig.started[1]) == "first");
  CHECK(reasons() == Names{"turn: the jobs before it in its session",
                           "capacity: the `capacity` of small: 4 of 6 cpus are in use, and a runner takes 4",
                           "needs: first and 1 other job", "runner: a runner of the pool large to start",
                           "sessions: the pool large, which is full: 1 of 1 session open"});
  rig.scheduler.set_trouble(large, "it answered 503");
  CHECK(reasons().back() == "provider: the provider of the pool large: it answered 503");
  CHECK(rig.scheduler.waits(1).back().jobs == std::vector<JobId>{104, 105});
  rig.finish(rig.started[1], Cause::network, true);
  CHECK(reasons().front() == "retry: the pause before its retry");
  CHECK(rig.scheduler.waits(2).empty());
}

}  // namespace weft::daemon
