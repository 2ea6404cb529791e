#include <catch2/catch.hpp>

#include "runners/pools/github/github_api.hpp"
#include "runners/pools/provider/agentless.hpp"
#include "runners/pools/provider/ending.hpp"
#include "runners/pools/slurm/slurm_pool.hpp"

namespace weft::pools {
namespace {

using namespace std::chrono_literals;
using Result = Ending::Result;

const PoolConfig kEightHours{.cap = 8h};

Ending ending_after(Duration lasted, std::vector<std::string> messages) {
  return {"the run failed", Result::failed, std::move(messages), Time(), Time() + lasted};
}

Cause cause_after(Duration lasted, std::vector<std::string> messages) {
  return interpret_ending(ending_after(lasted, std::move(messages)), {}, kEightHours).cause;
}

TEST_CASE("a bare SIGTERM is the cap only at the cap") {
  CHECK(cause_after(8h - 30s, {"Process completed with exit code 143."}) == Cause::session_cap);
  CHECK(cause_after(8h, {"The runner has received a shutdown signal."}) == Cause::session_cap);
  CHECK(cause_after(8h, {}) == Cause::session_cap);
  CHECK(cause_after(3h, {"Process completed with exit code 143."}) == Cause::runner_lost);
  CHECK(cause_after(8h - 30s, {"Process completed with exit code 2."}) == Cause::runner_lost);
}

TEST_CASE("low memory explains a lost runner, and nothing else") {
  const std::string low = "Free memory is lower than 5%; Currently used: 99.61%";
  CHECK(cause_after(1h, {low, "We stopped hearing from agent 6."}) == Cause::out_of_memory);
  CHECK(cause_after(1h, {low}) == Cause::runner_lost);
}

TEST_CASE("an agentless job has a report only if its own step ended") {
  const Launch launch{.job = protocol::Assignment{.job = 5, .attempt = 2}};
  Ending ending = ending_after(1h, {"Bash exited with code '42'."});
  CHECK_FALSE(interpret_ending(ending, launch, kEightHours).report);

  ending.step = {Result::failed, 9};
  ending.failed_step = kAgentlessStep;
  const auto report = interpret_ending(ending, launch, kEightHours).report;
  REQUIRE(report);
  CHECK(report->state == State::failed);
  CHECK(report->exit_code == 42);
  CHECK(report->seconds == 9);

  ending.messages.emplace_back("The runner has received a shutdown signal.");
  CHECK_FALSE(interpret_ending(ending, launch, kEightHours).report);
  ending.step->result = Result::passed;
  CHECK(interpret_ending(ending, launch, kEightHours).report->state == State::passed);
}

TEST_CASE("Slurm's limits come back as causes") {
  CHECK(slurm_cause("TIMEOUT", "") == Cause::session_cap);
  CHECK(slurm_cause("", "slurmstepd: error: *** JOB 4 ON n1 CANCELLED AT 10:00 DUE TO TIME LIMIT ***") ==
        Cause::session_cap);
  CHECK(slurm_cause("OUT_OF_MEMORY", "") == Cause::out_of_memory);
  CHECK(slurm_cause("NODE_FAIL", "") == Cause::runner_lost);
  CHECK(slurm_cause("CANCELLED by 1000", "") == Cause::runner_lost);
}

TEST_CASE("the next page is taken from a Link header as given") {
  CHECK(next_link(R"(<https://a/1>; rel="prev", <https://a/?x=1,2>; rel="next", <https://a/9>; rel="last")") ==
        "https://a/?x=1,2");
  CHECK(next_link(R"(<https://a/1>; rel="prev")").empty());
  CHECK(next_link(R"(rel="next")").empty());
  CHECK(next_link("").empty());
}

TEST_CASE("an origin is the scheme, host and port") {
  CHECK(url_origin("https://API.example.org/a?b") == "https://api.example.org:443");
  CHECK(url_origin("https://api.example.org@other.example.org:8/") == "https://other.example.org:8");
  CHECK(url_origin("/repos").empty());
}

}  // namespace
}  // namespace weft::pools
