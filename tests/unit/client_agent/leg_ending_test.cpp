#include "client/agent/leg_ending.hpp"

#include <catch2/catch.hpp>

#include "common/compile_counts.hpp"

namespace weft::client::agent {
namespace {

/// A leg of 100 seconds that met its cap with half of the build done.
protocol::Report capped_leg(int resume, int spread, const protocol::Leg& leg, const CompileCounts& counts) {
  protocol::Assignment job{.leg = leg};
  job.work.resume = resume;
  job.work.spread = spread;
  StageResult steps{{.state = State::failed, .cause = Cause::session_cap, .seconds = 100}};
  steps.report.details["compiles"] = compile_counts_to_json(counts);
  end_leg(job, steps);
  project_whole_build(job, 0.5, steps.report);
  return steps.report;
}

double projected(const protocol::Report& report) { return member_or(report.details, "projected_seconds", 0.0); }

TEST_CASE("a build that meets its cap says how long all of it would take") {
  const protocol::Leg second{.number = 2, .spent = std::chrono::seconds(100), .compiles_done = 10};
  CHECK(projected(capped_leg(1, 1, {}, {.compiled = 10})) == 200);
  CHECK(projected(capped_leg(2, 1, second, {.compiled = 10, .fetched = 10})) == 400);
  SECTION("also where its helpers did all of the last leg's compiles") {
    CHECK(projected(capped_leg(2, 3, second, {.fetched = 20})) == 1200);
  }
  SECTION("but not where the store gave it a start, or it got no further") {
    CHECK(projected(capped_leg(1, 1, {}, {.compiled = 10, .fetched = 10})) == 0);
    CHECK(projected(capped_leg(3, 3, second, {.fetched = 10})) == 0);
  }
}

TEST_CASE("only a leg that got further, and is not the last, is followed by another") {
  const protocol::Leg second{.number = 2, .compiles_done = 10};
  CHECK(capped_leg(3, 1, second, {.compiled = 1, .fetched = 10}).goes_on);
  CHECK(capped_leg(3, 2, second, {.fetched = 11}).goes_on);
  CHECK_FALSE(capped_leg(3, 1, second, {.fetched = 11}).goes_on);
  CHECK_FALSE(capped_leg(2, 1, second, {.compiled = 1, .fetched = 10}).goes_on);
  CHECK(capped_leg(3, 2, {.helper = true}, {}).state == State::passed);
}

}  // namespace
}  // namespace weft::client::agent
