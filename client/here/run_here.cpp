#include "client/here/run_here.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "client/agent/agent.hpp"
#include "client/agent/workspace.hpp"
#include "client/ci_environment.hpp"
#include "client/display/run_text.hpp"
#include "client/here/stand_in.hpp"
#include "client/results/history.hpp"
#include "client/submission.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client::here {
namespace {

/// For the results and compiles that the user named no folder for.
struct Scratch {
  const fs::path path = runner_scratch_folder() / ("weft-here-" + random_hex(6));
  ~Scratch() { agent::remove_tree(path); }
};

std::vector<uint32_t> chosen_jobs(const matrix::Plan& plan, const Arguments& arguments) {
  std::vector<uint32_t> jobs = matrix::needs_first(plan);
  if (!arguments.has("job")) return jobs;
  std::set<std::string> names;
  std::istringstream words(join(arguments.values("job"), " "));
  for (std::string name; words >> name;) names.insert(name);
  if (names.empty())
    throw InputError({"--job"}, "it names no job; give a row's `jobs`, as `weft plan --format` has them");
  std::erase_if(jobs, [&](uint32_t job) { return names.erase(plan.jobs[job].name) == 0; });
  if (names.empty()) return jobs;
  std::vector<std::string> planned;
  planned.reserve(plan.jobs.size());
  for (const auto& job : plan.jobs) planned.push_back(job.name);
  throw InputError({"--job"},
                   fmt::format("the plan has no job {}; {}", quote(*names.begin()), suggest(*names.begin(), planned)));
}

void print_row(const Console& console, const Json& run) {
  print_failures(console, run);
  console.line("");
  for (const Json& job : run.at("jobs")) {
    if (state_of(job) == State::skipped)
      console.line(fmt::format("{} was skipped: {}", shown(job, "name"), shown(job, "reason")));
  }
  const std::string reason = shown(run, "reason");
  console.line(console.paint(fmt::format("{} {}: {}{}", shown(run, "name"), shown(run, "state"), counts_text(run),
                                         reason.empty() ? "" : "; " + reason),
                             state_cell(run).colour));
  if (const std::string compiles = compiles_text(run.at("jobs")); !compiles.empty()) console.line(compiles);
}

}  // namespace

void check_options(const Arguments& arguments) {
  for (const char* name : {"job", "results", "cache", "cache-size", "history", "until"}) {
    if (arguments.has(name) && !arguments.has("here")) throw InputError(fmt::format("--{} goes with --here", name));
  }
  if (!arguments.has("here")) return;
  for (const char* name : {"detach", "ab", "repeat", "idempotency-key", "source", "repository", "commit"}) {
    if (arguments.has(name)) throw InputError(fmt::format("--{} needs a daemon; leave out --here", name));
  }
  if (arguments.has("until") && !arguments.has("results"))
    throw InputError("--until needs --results, where the next call finds what is left to do");
}

int run_here(const Arguments& arguments) {
  Folders folders = folders_from(arguments);
  LocalSubmission local = read_submission(arguments);
  local.submission.cold = arguments.has("cold");
  local.submission.force = true;
  const matrix::Plan plan = matrix::make_plan(local.submission, {.history = results::planner_history(folders.history)});
  for (const std::string& warning : plan.warnings) notice("warning: " + display_text(warning));
  const auto has_cache = [](const matrix::PlannedJob& job) { return job.work->cache != CacheUse::off; };
  if (!folders.cache.empty() && std::ranges::none_of(plan.jobs, has_cache))
    notice("no task has `cache: true`, so --cache stays empty");

  const Scratch scratch;
  if (folders.results.empty()) folders.results = scratch.path / "results";
  if (folders.cache.empty()) folders.cache = scratch.path / "cache";
  Row row(plan, chosen_jobs(plan, arguments), results::origin_of(local.folder, local.submission, plan), folders);
  StandIn stand_in(row, folders.deadline);
  const agent::Ending ending =
      agent::serve_session({.address = {.stand_in = [&](const auto& request) { return stand_in.answer(request); }},
                            .source = local.folder,
                            .work = runner_scratch_folder(),
                            .open_store = [&] { return row.open_store(); },
                            .quiet = arguments.has("json")});

  Json run = row.view();
  if (!arguments.has("results")) {
    for (Json& job : run["jobs"]) job["log"] = nullptr;
  }
  if (arguments.has("json")) print_json(run);
  if (ending == agent::Ending::terminated) return kExitTerminated;
  if (row.is_unfinished()) {
    if (ending != agent::Ending::unfinished) notice("--until has come; run this row again for the rest");
    return kExitUnfinished;
  }
  if (!arguments.has("json")) print_row(Console(), run);
  return state_of(run) == State::passed ? kExitPassed : kExitFailed;
}

}  // namespace weft::client::here
