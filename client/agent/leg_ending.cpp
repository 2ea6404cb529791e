#include "client/agent/leg_ending.hpp"

#include <fmt/format.h>

#include "common/compile_counts.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

CompileCounts counts_of(const protocol::Report& report) {
  return compile_counts_from_json(member_or(report.details, "compiles", Json()));
}

// What its helpers compiled, it has fetched.
bool got_further(const protocol::Assignment& job, const CompileCounts& counts) {
  return counts.compiled > 0 || (job.work.spread > 1 && counts.fetched > job.leg.compiles_done);
}

void judge_leg(const protocol::Assignment& job, const std::string& unfinished, protocol::Report& report) {
  const protocol::Leg& leg = job.leg;
  const CompileCounts counts = counts_of(report);
  if (!got_further(job, counts)) {
    const std::string what = unfinished.empty() ? "what comes after the compiles, such as the tests," : unfinished;
    if (counts.fetched == 0 && unfinished.empty()) {
      report.evidence = fmt::format("leg {} met the cap before any compile had reached the compile store", leg.number);
      report.advice =
          "`resume` carries only compiles over. See that they go through weft, and that the runner has ccache.";
      return;
    }
    report.evidence = fmt::format(
        "leg {} finished no new compile: {} does not fit after what the script does before it", leg.number, what);
    report.advice = "Another leg would end at the same place. Split that part off, or list a pool with a longer cap.";
  } else if (leg.number >= job.work.resume) {
    report.evidence = fmt::format("the last of its {} met the cap, with {} done", counted(job.work.resume, "leg"),
                                  counted(counts.compiled + counts.fetched, "compile"));
    report.advice = "Raise `resume`, or add `spread`. What was compiled is stored, so `weft rerun` goes on from there.";
  } else {
    report.goes_on = true;
    report.evidence = fmt::format("leg {} ends near the cap, with {} done", leg.number,
                                  counted(counts.compiled + counts.fetched, "compile"));
  }
}

// The whole build's time does not follow from a part that was fetched, or where one step can never end.
bool shows_its_pace(const protocol::Assignment& job, const protocol::Report& report) {
  const CompileCounts counts = counts_of(report);
  const bool is_stuck = job.work.resume > 1 && !got_further(job, counts);
  const bool was_given_a_start = job.leg.number == 1 && job.work.spread == 1 && counts.is_warm();
  return !is_stuck && !was_given_a_start;
}

}  // namespace

bool end_leg(const protocol::Assignment& job, StageResult& steps) {
  protocol::Report& report = steps.report;
  const bool had_nothing_left = report.state == State::cancelled && steps.nothing_left;
  if (!had_nothing_left && report.cause != Cause::session_cap) return false;
  // A helper began with its leg, so the cap is its usual end.
  if (job.leg.helper) {
    report.state = State::passed;
    report.cause.reset();
    return false;
  }
  report.state = State::failed;
  report.cause = Cause::session_cap;
  if (job.work.resume == 1) return false;
  judge_leg(job, steps.unfinished, report);
  return true;
}

void project_whole_build(const protocol::Assignment& job, std::optional<double> share, protocol::Report& report) {
  if (!share || report.cause != Cause::session_cap || !shows_its_pace(job, report)) return;
  const double seconds = (to_seconds(job.leg.spent) + report.seconds) / *share;
  report.details["projected_seconds"] = seconds * job.work.spread;
  report.advice = fmt::format("Its build was {:.0f}% done, so all of it would take about {}. {}", 100 * *share,
                              format_duration(from_seconds(seconds)), report.advice);
}

}  // namespace weft::client::agent
