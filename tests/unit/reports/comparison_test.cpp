#include "dashboards/reports/comparison.hpp"

#include <catch2/catch.hpp>
#include <cmath>
#include <random>

using namespace weft;
using Catch::Contains;
using reports::Observation;

namespace {

struct Seeded {
  double linux_ratio = 1;
  int repeats = 5;
  int pythons = 1;
  double run_noise = 0;  ///< shared by the jobs of a run
};

std::vector<Observation> seeded_history(unsigned seed, const Seeded& shape) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise;
  std::vector<Observation> history;
  for (int run = 1; run <= 2 * shape.repeats; ++run) {
    const bool lto = run % 2 == 0;
    const double luck = shape.run_noise * noise(random);
    for (const std::string platform : {"linux", "macos"}) {
      for (int python = 0; python < shape.pythons; ++python) {
        const double usual = (1200 + 300 * python) * (lto && platform == "linux" ? shape.linux_ratio : 1);
        history.push_back({.run = run,
                           .name = platform + std::to_string(python),
                           .task = "wheel",
                           .pool = "p",
                           .matrix = {{"platform", platform}, {"python", std::to_string(python)}},
                           .params = {{"lto", lto ? "on" : "off"}},
                           .seconds = usual * std::exp(luck + 0.08 * noise(random)),
                           .cap_seconds = 8 * 3600});
      }
    }
  }
  return history;
}

bool contains_ratio(const Json& group, double ratio) {
  return group["interval"]["low"] <= ratio && group["interval"]["high"] >= ratio;
}

}  // namespace

TEST_CASE("2.5x on Linux and 1.0x on macOS are recovered though one run hung for eight hours") {
  const int how = GENERATE(0, 1, 2);
  int recovered = 0;
  for (unsigned seed = 0; seed < 50; ++seed) {
    auto history = seeded_history(seed, {.linux_ratio = 2.5});
    Observation& hung = history[3];  // macOS with LTO: the run that would make LTO look guilty there
    hung.seconds = 8 * 3600;
    hung.rescued = how == 1;
    if (how == 2) {
      hung.state = State::failed;
      hung.cause = Cause::stalled;
    }
    const Json advice = reports::advise_lto(history);
    REQUIRE(advice["left_out"].size() == 1);
    CHECK(advice["groups"][0]["verdict"] == "slower");
    CHECK(advice["groups"][0]["ratio"].get<double>() == Approx(2.5).epsilon(0.2));
    CHECK(advice["groups"][1]["ratio"].get<double>() == Approx(1).epsilon(0.2));
    recovered += contains_ratio(advice["groups"][0], 2.5) && contains_ratio(advice["groups"][1], 1) ? 1 : 0;
  }
  CHECK(recovered >= 47);
}

TEST_CASE("a short build that a busy machine held up for a moment did not hang") {
  auto history = seeded_history(1, {.repeats = 3});
  for (auto& one : history) one.seconds = 0.05;
  history[3].seconds = 5;
  CHECK(reports::advise_lto(history)["left_out"].empty());
  history[3].seconds = 15;
  CHECK(reports::advise_lto(history)["left_out"].size() == 1);
}

TEST_CASE("pure noise gives no verdict in 95% of seeds") {
  const Seeded shape =
      GENERATE(Seeded{.repeats = 2}, Seeded{.repeats = 5}, Seeded{.repeats = 3, .pythons = 4, .run_noise = 0.15},
               Seeded{.repeats = 1, .pythons = 5});
  int verdicts = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Json groups = reports::advise_lto(seeded_history(seed, shape))["groups"];
    REQUIRE(groups.size() == 2);
    verdicts +=
        std::ranges::any_of(
            groups, [](const Json& group) { return group["verdict"] == "slower" || group["verdict"] == "faster"; })
            ? 1
            : 0;
  }
  INFO(verdicts << " verdicts with " << shape.repeats << " repeats of " << shape.pythons);
  CHECK(verdicts <= 10);
}

TEST_CASE("one pair settles size and not time") {
  auto history = seeded_history(1, {.linux_ratio = 2.5, .repeats = 1});
  for (auto& one : history) one.artifact_bytes = one.run == 2 ? 800 : 1000;
  const Json group = reports::advise_lto(history)["groups"][0];
  CHECK(group["verdict"] == "unsettled");
  CHECK(group["interval"].is_null());
  CHECK(group["bytes"] == Json{{"a", 1000}, {"b", 800}});
}

TEST_CASE("a warm cache and a capped attempt are left out, and said") {
  auto history = seeded_history(1, {});
  history[0].costs = reports::CostSummary{.cache = "warm"};
  history[0].seconds = 30;
  history[2].state = State::failed;
  history[2].cause = Cause::session_cap;
  const Json advice = reports::advise_lto(history);
  CHECK(advice["left_out"][0]["reason"] == "failed: session-cap");
  CHECK(advice["left_out"][1]["reason"] == "its cache was warm, not cold");
  CHECK(advice["groups"][0]["samples"] == Json{{"a", 4}, {"b", 4}});
  CHECK(advice["groups"][0]["headroom"]["b"] == 0);
  CHECK(advice["groups"][0]["headroom"]["a"] > 0.9);
  CHECK_THAT(advice["summary"].get<std::string>(), Contains("1 attempt with lto=on ran out of time"));
}

TEST_CASE("values derived from an axis do not part its jobs, and other axes do") {
  auto history = seeded_history(1, {.pythons = 2});
  for (auto& one : history) one.matrix.emplace_back("abi", "cp3" + one.matrix[1].second);
  const Json groups = reports::compare(history, {"python", "0", "1"})["groups"];
  REQUIRE(groups.size() == 2);
  CHECK(groups[0]["pairs"] == 2);  // LTO on, and off
  CHECK(groups[0]["ratio"].get<double>() == Approx(1.25).epsilon(0.1));
  CHECK_THROWS_WITH(reports::compare(history, {"pyton"}), Contains("did you mean 'python'"));
}

TEST_CASE("quick jobs do not dilute the ratio of a long one") {
  auto history = seeded_history(1, {.linux_ratio = 2.5});
  for (int run = 1; run <= 10; ++run) {
    Observation check = history[2 * (run - 1)];
    check.name = "check";
    check.seconds = 5;
    history.push_back(check);
  }
  const Json group = reports::advise_lto(history)["groups"][0];
  CHECK(group["pairs"] == 2);
  CHECK(group["ratio"].get<double>() == Approx(2.5).epsilon(0.15));
}

TEST_CASE("a job that meets the cap whenever LTO is on outweighs one that takes the same time") {
  auto history = seeded_history(1, {.pythons = 2});
  for (Observation& one : history) {
    if (one.name != "linux1" || one.run % 2 != 0) continue;
    one.state = State::failed;
    one.cause = Cause::session_cap;
  }
  const Json advice = reports::advise_lto(history);
  const Json& group = advice["groups"][0];
  CHECK(group["verdict"] == "slower");
  CHECK(group["headroom"]["b"] == 0);
  CHECK(group["over_cap"]["b"] == Json::array({"linux1"}));
  CHECK(advice["warnings"][0] == "linux1 ran out of time with lto=on, and not with lto=off");
  CHECK(advice["groups"][1]["over_cap"]["b"].empty());
}
