#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <random>

#include "matrix/plan.hpp"
#include "matrix/planning/forecast.hpp"
#include "runners/settings/pool_reader.hpp"

namespace weft::matrix {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

PlanContext context_of(const std::string& pools, const std::vector<PastJob>& past = {}) {
  return {parse_pools(parse_yaml(pools, "weftd.yml")), [past](const std::string&) { return past; }};
}

const std::string kPythons = R"(
params: {lto: {default: "on"}, version: {default: "1", history: false}}
matrix: {os: [linux, mac], py: [a, b]}
tasks: {t: {share: s, setup: prepare, estimate: 1m, run: make}}
)";

PastJob past_job(const std::string& os, const std::string& py, std::vector<double> seconds) {
  return {"t", {{"py", py}, {"os", os}}, {{"lto", "on"}}, "local", std::move(seconds)};
}

}  // namespace

TEST_CASE("six 90-minute jobs under a 4h cap take three sessions") {
  const PlanContext context = context_of("local: {cap: 4h, sessions: 2, price-per-minute: 0.5}");
  const Plan plan =
      make_plan({"matrix: {n: [1, 2, 3, 4, 5, 6]}\ntasks: {t: {share: s, estimate: 90m, run: x}}"}, context);
  REQUIRE(plan.sessions.size() == 3);
  for (const PlannedSession& session : plan.sessions) CHECK(session.estimate == 3h);
  const Forecast forecast = make_forecast(plan, context);
  CHECK(forecast.duration == 6h);
  CHECK(forecast.runner_minutes == Approx(540));
  CHECK(forecast.price == Approx(270));
}

TEST_CASE("a job may fill the cap up to its margin and no further") {
  const PlanContext context = context_of("local: {cap: 100m}");
  CHECK(make_plan({"tasks: {t: {estimate: 90m, run: x}}"}, context).sessions.size() == 1);
  CHECK_THROWS_WITH(make_plan({"tasks: {t: {estimate: 90m1s, run: x}}"}, context), Contains("fits no pool"));
  CHECK_THROWS_WITH(make_plan({"tasks: {t: {estimate: 99m, run: x}}"}, context_of("local: {cap: 100m, margin: 0%}")),
                    Contains("leaves 1h38m"));
}

TEST_CASE("estimates come from the job's history, else the nearest job's") {
  const PlanContext context = context_of(
      "local: {}", {past_job("linux", "a", {10, 20, 30, 40, 50, 60, 70, 80, 90, 999}), past_job("mac", "old", {500})});
  const Plan plan = make_plan({.spec = kPythons, .params = {{"version", "2"}}}, context);
  CHECK(plan.jobs[0].estimate == 90s);
  CHECK(plan.jobs[0].usual == 50s);
  CHECK(plan.jobs[0].estimate_source == "history (10 attempts)");
  CHECK(plan.jobs[1].estimate == 90s);
  CHECK(plan.jobs[1].usual == 0s);
  CHECK(plan.jobs[1].estimate_source == "nearest job (py=a)");
  // mac-a is one value away from both, and takes the slower.
  CHECK(plan.jobs[2].estimate == 500s);

  const Plan other = make_plan({.spec = kPythons, .params = {{"lto", "off"}}}, context);
  CHECK(other.jobs[0].estimate_source == "nearest job (other parameters)");
}

TEST_CASE("another task's history is not used") {
  PastJob past = past_job("linux", "a", {500});
  past.task = "other";
  const Plan plan = make_plan({kPythons}, context_of("local: {}", {past}));
  CHECK(plan.jobs[0].estimate == 1min);
  CHECK(plan.jobs[0].estimate_source == "estimate");
}

TEST_CASE("setup is counted once in each session") {
  PastJob past = past_job("linux", "a", {1200});
  CHECK(make_plan({kPythons}, context_of("local: {cap: 100m}", {past})).sessions.size() == 1);
  past.setup_seconds = {900};
  const Plan plan = make_plan({kPythons}, context_of("local: {cap: 100m}", {past}));
  REQUIRE(plan.sessions.size() == 2);
  CHECK(plan.sessions[0].estimate == 55min);
  CHECK_THROWS_WITH(make_plan({kPythons}, context_of("local: {cap: 30m}", {past})),
                    Contains("takes 20m plus 15m of setup"));
}

TEST_CASE("the first pool that suffices is taken") {
  const std::string pools = R"(
small: {cap: 1h, cpus: 2, memory: 8GB}
long: {cap: 8h, cpus: 2, memory: 8GB}
wide: {cap: 1h, cpus: 16, memory: 64GB}
gpu: {gpus: 1, secrets: [TOKEN]}
)";
  const auto pool_for = [&](const std::string& keys, const std::vector<PastJob>& past = {}) {
    const std::string spec = "tasks: {t: {pool: [small, long, wide, gpu], run: x, " + keys + "}}";
    return make_plan({spec}, context_of(pools, past)).jobs[0].pool;
  };
  CHECK(pool_for("estimate: 5m") == "small");
  CHECK(pool_for("estimate: 2h") == "long");
  CHECK(pool_for("cpus: 4") == "wide");
  CHECK(pool_for("memory: 9GB") == "wide");
  CHECK(pool_for("gpus: 1") == "gpu");
  CHECK(pool_for("secrets: TOKEN") == "gpu");
  CHECK(pool_for("estimate: 5m", {{"t", {}, {}, "small", {7200}}}) == "long");
  CHECK(pool_for("estimate: 5m", {{"t", {}, {}, "wide", {60}, {}, 20'000'000'000}}) == "wide");
}

TEST_CASE("measured memory past every pool warns and does not refuse") {
  const Plan plan = make_plan({"tasks: {t: {run: x}}"},
                              context_of("local: {memory: 1GiB}", {{"t", {}, {}, "local", {60}, {}, 1LL << 31}}));
  REQUIRE(plan.warnings.size() == 1);
  CHECK_THAT(plan.warnings[0], Contains("may run out of memory on local"));
}

TEST_CASE("the longest chain starts first") {
  const PlanContext context = context_of("local: {sessions: 2}");
  const Plan plan = make_plan({R"(
tasks:
  a: {estimate: 30m, run: x}
  b: {estimate: 30m, run: x}
  test: {estimate: 50m, needs: build, run: x}
  build: {estimate: 10m, run: x}
)"},
                              context);
  CHECK(plan.jobs[plan.sessions[0].jobs[0]].name == "build");
  CHECK(plan.jobs[3].chain == 1h);
  CHECK(make_forecast(plan, context).duration == 1h);
}

TEST_CASE("random plans keep every cap, share and need") {
  std::mt19937 random(3);
  for (int round = 0; round < 60; ++round) {
    const int cap = 100 + static_cast<int>(random() % 200);
    const int tasks = 2 + static_cast<int>(random() % 10);
    std::string spec = "matrix: {n: [1, 2, 3]}\ntasks:\n";
    for (int task = 0; task < tasks; ++task) {
      const bool needs = task + 1 < tasks && random() % 2 == 0;
      spec += fmt::format("  t{}: {{run: x, share: s{}, estimate: {}m, needs: [{}]}}\n", task, random() % 2,
                          1 + random() % 90, needs ? fmt::format("t{}", task + 1 + random() % (tasks - task - 1)) : "");
    }
    CAPTURE(cap, spec);
    const Plan plan = make_plan({spec}, context_of(fmt::format("local: {{cap: {}m}}", cap)));
    std::vector<int> times_planned(plan.jobs.size());
    for (const PlannedSession& session : plan.sessions) {
      Duration total{0};
      for (auto job = session.jobs.begin(); job != session.jobs.end(); ++job) {
        ++times_planned[*job];
        total += plan.jobs[*job].estimate;
        REQUIRE(plan.jobs[*job].share == plan.jobs[session.jobs[0]].share);
        for (const uint32_t set : plan.jobs[*job].needs) {
          REQUIRE(std::find(job, session.jobs.end(), plan.need_sets[set][0]) == session.jobs.end());
        }
      }
      REQUIRE(total == session.estimate);
      REQUIRE(total <= cap * 54s);
    }
    REQUIRE(times_planned == std::vector<int>(3 * tasks, 1));
  }
}

TEST_CASE("a task's keys become its jobs' work") {
  const Plan plan = make_plan({R"(
params: {fast: {type: boolean, default: true}}
matrix: {os: [linux, mac], py: [3.10, 3.11]}
defaults: {env: {A: default, B: kept}, timeout: 1h, stall: 5m, run: unused}
tasks:
  t:
    steps: [{name: "build ${{ matrix.os }}", run: make}, {run: make test}]
    env: {A: "${{ params.fast }}", EMPTY: }
    stall:
    artifacts: dist/*.whl
    retries: 0
    allow-failure: [network, "${{ matrix.os == 'mac' }}"]
)"},
                              {});
  const Work expected{.steps = {{"build linux", "make"}, {"step 2", "make test"}},
                      .env = {{"A", "true"}, {"B", "kept"}, {"EMPTY", ""}},
                      .artifacts = {"dist/*.whl"},
                      .timeout = 1h};
  CHECK(*plan.jobs[0].work == expected);
  CHECK(plan.jobs[0].work == plan.jobs[1].work);
  CHECK(plan.jobs[2].work->steps[0].name == "build mac");
  CHECK(plan.jobs[0].rules->retries == 0);
  CHECK(plan.jobs[0].rules->allowed_causes == std::vector{Cause::network});
  CHECK_FALSE(plan.jobs[0].rules->allow_any_failure);
  CHECK(plan.jobs[2].rules->allow_any_failure);
}

TEST_CASE("a submission survives its JSON") {
  const Submission sent{
      "spec", "a.yml", {{"m.yml", "x"}}, {{"py", "3.10"}}, {{"title", "t"}}, {{"os", "a"}, {"os", "b"}, {"n", "1"}},
      "big",  true};
  const Submission read = submission_from_json(submission_to_json(sent));
  CHECK(std::tie(read.spec, read.spec_name, read.files, read.params, read.where, read.pool, read.force) ==
        std::tie(sent.spec, sent.spec_name, sent.files, sent.params, sent.where, sent.pool, sent.force));
  CHECK(dump_json(read.event) == dump_json(sent.event));

  const auto parsed = [](const char* text) { return submission_from_json(Json::parse(text)); };
  CHECK_THROWS_WITH(parsed(R"({"spec": "", "parms": {}})"),
                    "unknown member 'parms' in the request; did you mean 'params'?");
  CHECK_THROWS_WITH(parsed(R"({"spec": "", "params": {"py": 3.10}})"), Contains("must be text in quotes"));
  CHECK_THROWS_WITH(parsed(R"({"spec": {"tasks": {}}})"), Contains("it must be text"));
  CHECK_THROWS_WITH(parsed("{}"), Contains("has no `spec`"));
}

}  // namespace weft::matrix
