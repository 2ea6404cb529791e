#include <catch2/catch.hpp>
#include <future>

#include "tests/unit/daemon_runs/parts.hpp"

namespace weft::daemon {

TEST_CASE_METHOD(Parts, "an event whose effects cannot be stored never happened") {
  const RunId id = submit("{a: {run: x}}");
  const Working working = begin(id, "a");
  const auto script = [&](const char* sql) {
    services->store.write([&](Database& database) { database.run_script(sql); });
  };
  script("CREATE TRIGGER full BEFORE UPDATE ON attempts BEGIN SELECT raise(FAIL, 'the disk is full'); END");
  CHECK_THROWS_AS(finish(working), StoreError);
  CHECK(run(id).state == State::running);
  CHECK_NOTHROW(services->agents.require_carried(working.agent, working.key));
  script("DROP TRIGGER full");
  finish(working);
  CHECK(run(id).state == State::passed);
  CHECK(refusal_of([&] { services->agents.require_carried(working.agent, working.key); }) == Refusal::Why::gone);
}

TEST_CASE_METHOD(Parts, "listeners hear of effects only once they are stored") {
  std::vector<State> stored;
  services->engine.listen([&](const Scheduler&, const Effects& effects) {
    for (const RunId id : effects.moved_runs) stored.push_back(run(id).state);
  });
  finish(begin(submit("{a: {run: x}}"), "a"));
  CHECK(stored == std::vector{State::running, State::passed});
}

TEST_CASE_METHOD(Parts, "a reader that finds a run ended is given the job that ended it") {
  const RunId id = submit("{a: {run: x}}");
  const Working working = begin(id, "a");
  JobFeed& feed = services->engine.feed();
  const int64_t version = feed.version();
  std::optional<std::vector<JobId>> changed;
  // A listener runs between the commit and its announcement.
  services->engine.listen([&](const Scheduler&, const Effects&) {
    if (!changed && run(id).state == State::passed) changed = feed.changed_since(id, version);
  });
  finish(working);
  CHECK(changed == std::vector{working.key.job});
  CHECK_FALSE(feed.is_quiet_since(id, version));
  CHECK(feed.changed_since(id, feed.version()) == std::vector<JobId>());
}

TEST_CASE_METHOD(Parts, "heartbeats, uploads and loads need neither the engine's lock nor the writer") {
  const Working working = begin(submit("{a: {run: x}}"), "a");
  std::future<int> open;
  std::future_status status{};
  services->engine.apply([&](Scheduler&) {
    services->store.write([&](Database&) {
      open = std::async(std::launch::async, [&] {
        services->agents.heartbeat(working.agent, working.key, {{.seconds = 1, .memory_bytes = 77}}, Json());
        services->agents.require_carried(working.agent, working.key);
        services->metrics.text();
        return services->engine.roster().load("outside").open;
      });
      status = open.wait_for(std::chrono::seconds(60));
    });
  });
  CHECK(status == std::future_status::ready);
  CHECK(open.get() == 1);
  finish(working, State::failed);
  CHECK(list_attempts(*services->store.read(), working.key.job).at(0).peak_memory_bytes == 77);
}

TEST_CASE_METHOD(Parts, "an agent goes on with the next daemon") {
  const RunId id = submit("{a: {run: x}}");
  const Working working = begin(id, "a");
  restart();
  finish(working);
  CHECK(run(id).state == State::passed);
}

}  // namespace weft::daemon
