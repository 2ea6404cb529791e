#include "tests/unit/daemon_scheduler/simulation.hpp"

#include <catch2/catch.hpp>

#include "tests/unit/scratch_folder.hpp"

namespace weft::daemon::simulation {

TEST_CASE("under seeded faults no limit is passed, no run starves and every job ends") {
  std::map<Cause, int64_t> causes;
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    const Outcome outcome = World({.seed = seed, .runners = 20, .runs = 10, .jobs_each = 150}).play();
    CAPTURE(outcome.violations);
    REQUIRE(outcome.violations.empty());
    CHECK(outcome.ended_runs == 10);
    CHECK(outcome.most_open == 20);
    CHECK((outcome.further_legs > 0 && outcome.helpers > 0));
    // Served in order of arrival, the last run would wait about a day.
    CHECK(outcome.longest_first_wait < kLongestJob + 10min);
    for (const auto& [cause, count] : outcome.causes) causes[cause] += count;
  }
  for (const Cause cause : {Cause::network, Cause::compile_error, Cause::runner_lost, Cause::session_cap})
    CHECK(causes[cause] > 0);
}

TEST_CASE("a scheduler that restarts from its store at random moments carries on the same") {
  const auto play = [](uint32_t seed, double restarts) {
    const ScratchFolder folder;
    Store store(folder.path / "weft.db");
    return World({.seed = seed, .runners = 5, .runs = 5, .jobs_each = 40, .store = &store, .restarts = restarts})
        .play();
  };
  for (uint32_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    const Outcome steady = play(seed, 0);
    const Outcome restarted = play(seed, 0.05);
    CAPTURE(steady.violations, restarted.violations);
    REQUIRE(restarted.violations.empty());
    CHECK(restarted.restarts > 20);
    const auto [expected, found] = std::ranges::mismatch(steady.trace, restarted.trace);
    REQUIRE((expected == steady.trace.end() ? "the end" : *expected) ==
            (found == restarted.trace.end() ? "the end" : *found));
  }
}

}  // namespace weft::daemon::simulation
