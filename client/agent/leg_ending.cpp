#include "client/agent/leg_ending.hpp"

#include <fmt/format.h>

#include "common/compile_counts.hpp"
#include "common/text.hpp"

namespace weft::client::agent {

void judge_leg(const protocol::Assignment& job, const std::string& unfinished, protocol::Report& report) {
  const protocol::Leg& leg = job.leg;
  const CompileCounts counts = compile_counts_from_json(member_or(report.details, "compiles", Json()));
  // What its helpers compiled, it has fetched.
  const bool was_helped = job.work.spread > 1 && counts.compiled + counts.fetched > leg.compiles_done;
  if (counts.compiled == 0 && !was_helped) {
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

bool shows_its_pace(const protocol::Assignment& job, const protocol::Report& report) {
  const CompileCounts counts = compile_counts_from_json(member_or(report.details, "compiles", Json()));
  const bool is_stuck = job.work.resume > 1 && !report.goes_on && counts.compiled == 0;
  const bool was_given_a_start = job.leg.number == 1 && job.work.spread == 1 && counts.is_warm();
  return !is_stuck && !was_given_a_start;
}

}  // namespace weft::client::agent
