#include "matrix/planning/sharing.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <random>

#include "runners/settings/pool_reader.hpp"

namespace weft::matrix {
namespace {

/// A spec with its history.
struct MeasuredSpec {
  Json spec = {{"matrix", {{"n", {"1", "2", "3"}}}}};
  std::vector<PastJob> history;

  void add(const std::string& name, Json task, double setup_seconds, double seconds) {
    const bool is_single = task.contains("over");
    for (const std::string n : {"1", "2", "3"}) {
      if (is_single && n != "1") break;
      history.push_back(
          {name, is_single ? Values() : Values{{"n", n}}, {}, task.value("pool", "local"), {seconds}, {setup_seconds}});
    }
    if (!task.contains("steps")) task["run"] = "make";
    spec["tasks"][name] = std::move(task);
  }

  PlanContext context() const {
    return {parse_pools(parse_yaml("{local: {cap: 1h, sessions: 2}, big: {kind: local, cap: 3h}}", "weftd.yml")),
            [this](const std::string&) { return history; }};
  }

  std::vector<Sharing> advice(const PreparingSteps& steps = {}) const {
    return plan_sharing({dump_json(spec)}, context(), steps);
  }
};

Json single_task(const std::string& setup) { return {{"over", Json::array()}, {"setup", setup}}; }

MeasuredSpec seeded_spec(unsigned seed) {
  std::mt19937 random(seed);
  MeasuredSpec made;
  for (size_t index = 0, count = 2 + random() % 5; index < count; ++index) {
    const unsigned setup = random() % 3;
    Json task = {{"setup", fmt::format("prepare {}", setup)}};
    if (random() % 2 == 0) task["over"] = Json::array();
    if (random() % 4 == 0) task["pool"] = "big";
    if (random() % 5 == 0) task["share"] = fmt::format("own{}", setup);
    if (index > 0 && random() % 3 == 0) task["needs"] = fmt::format("t{}", random() % index);
    made.add(fmt::format("t{}", index), task, 30 + 60 * setup + random() % 10, 60 + random() % 2400);
  }
  return made;
}

}  // namespace

TEST_CASE("following a piece of advice, and planning again, saves what it promised") {
  int followed = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    const MeasuredSpec made = seeded_spec(seed);
    const Forecast before = make_forecast(make_plan({dump_json(made.spec)}, made.context()), made.context());
    for (const Sharing& advice : made.advice()) {
      Json spec = made.spec;
      for (const std::string& task : advice.tasks) spec["tasks"][task]["share"] = advice.share;
      const Plan plan = make_plan({dump_json(spec)}, made.context());
      const Forecast after = make_forecast(plan, made.context());
      CHECK(plan.warnings.empty());
      CHECK(60 * (before.runner_minutes - after.runner_minutes) == Approx(advice.seconds_saved()));
      CHECK(before.sessions - after.sessions == advice.sessions_saved());
      ++followed;
    }
  }
  CHECK(followed > 150);
}

TEST_CASE("tasks with different setups are not told to share, and hide none that can") {
  MeasuredSpec made;
  for (const char* name : {"a", "b", "c"}) made.add(name, single_task(name), 3, 10);
  CHECK(made.advice().empty());
  for (const char* name : {"long1", "long2"}) made.add(name, single_task("deps"), 3, 3230);
  for (const char* name : {"short1", "short2"}) made.add(name, single_task("deps"), 3, 10);
  const auto advice = made.advice();
  REQUIRE(advice.size() == 1);
  CHECK(advice[0].jobs == std::vector<std::string>{"short1", "short2"});
  CHECK(advice[0].seconds_saved() == Approx(3));
}

TEST_CASE("a step moves into setup only if it is the same for every job") {
  const std::string script = GENERATE("pull image", "pull image-$MATRIX_N");
  MeasuredSpec made;
  const Json steps = Json::array({{{"name", "pull"}, {"run", script}}, {{"name", "build"}, {"run", "make"}}});
  made.add("wheel", {{"steps", steps}}, 0, 700);
  const auto advice = made.advice({{"wheel", {400}}});
  REQUIRE(advice.size() == 1);
  CHECK(advice[0].steps.size() == (script == "pull image" ? 1 : 0));
  CHECK(advice[0].seconds_saved() == Approx(script == "pull image" ? 800 : 0).margin(0.01));
}

}  // namespace weft::matrix
