#include <catch2/catch.hpp>

#include "daemon/runs/gate.hpp"
#include "tests/unit/daemon_runs/parts.hpp"

namespace weft::daemon {

using Why = Refusal::Why;

TEST_CASE_METHOD(Parts, "a repeated key gives its run again, and a reused one is refused") {
  RunRequest keyed = request("{a: {run: x}}");
  keyed.idempotency_key = "key";
  keyed.digest = "one";
  const auto first = services->submitter.submit(admin, keyed);
  const auto again = services->submitter.submit(admin, keyed);
  CHECK((again.id == first.id && again.repeated && !first.repeated));
  keyed.digest = "other";
  CHECK_THROWS_WITH(services->submitter.submit(admin, keyed), Catch::Contains("use a new key"));
}

TEST_CASE_METHOD(Parts, "a caller acts only on its own repositories and pools") {
  const Caller team{.scope = Scope::submit, .name = "team", .repositories = {"a/b"}, .pools = {"tiny"}};
  const RunId id = submit("{a: {run: x}}");
  CHECK(refusal_of([&] { services->control.cancel(team, id); }) == Why::forbidden);
  CHECK(refusal_of([&] { services->control.cancel(team, id + 1); }) == Why::not_found);
  CHECK(refusal_of([&] { services->submitter.submit(team, request("{a: {run: x}}")); }) == Why::forbidden);
  CHECK(run(services->submitter.submit(team, request("{a: {run: x, pool: tiny}}")).id).repository == "a/b");
}

TEST_CASE_METHOD(Parts, "a fork's run is held until its own commit is approved, and a newer commit cancels it") {
  const auto push = [&](char digit) {
    RunRequest pushed = request("{a: {run: x}}");
    pushed.source = {"a/b", std::string(40, digit)};
    pushed.submission.event = {{"fork", true}, {"number", 7}};
    return services->submitter.submit(admin, pushed).id;
  };
  const RunId old = push('1');
  const RunId id = push('2');
  CHECK(run(old).state == State::cancelled);
  CHECK(refusal_of([&] { services->control.approve(admin, id, "1111111"); }) == Why::conflict);
  CHECK(run(id).state == State::held);
  services->control.approve(admin, id, "2222222");
  CHECK(run(id).state == State::queued);
  push('1');
  CHECK(run(id).state == State::queued);
}

TEST_CASE_METHOD(Parts, "the gate passes only once every job has") {
  const RunId id = submit("{a: {run: x}, b: {run: x}}");
  finish(begin(id, "a"));
  CHECK_FALSE(gate(id).passed);
  finish(begin(id, "b"), State::failed);
  CHECK(gate(id).jobs.at(0).name == "b");
  CHECK(services->control.rerun(admin, id, {}) == std::vector{job(id, "b")});
  finish(begin(id, "b"));
  CHECK(gate(id).passed);
}

TEST_CASE_METHOD(Parts, "a rerun moves a job only to a pool that the planner would have taken") {
  const RunId id = submit("{build: {run: x, artifacts: [out]}, test: {run: x, needs: build, cpus: 2}}");
  finish(begin(id, "build"));
  finish(begin(id, "test"), State::failed);
  const auto move = [&](const std::string& pool, bool force) {
    return services->control.rerun(admin, id, {.pool = pool, .force = force});
  };
  CHECK_THROWS_WITH(move("bare", true), Catch::Contains("only an agent can fetch"));
  CHECK_THROWS_WITH(move("tiny", false), Catch::Contains("--force"));
  CHECK(move("tiny", true) == std::vector{job(id, "test")});
}

TEST_CASE_METHOD(Parts, "what is wrong in stored JSON is damage, and not the caller's mistake") {
  const RunId id = submit("{a: {run: x}}");
  const std::string counts = GENERATE("{", R"({"pased": 1})", R"({"passed": "one"})");
  services->store.write([&](Database& database) { database.run("UPDATE runs SET counts = ?", counts); });
  CHECK_THROWS_AS(gate(id), DamagedStore);
}

}  // namespace weft::daemon
