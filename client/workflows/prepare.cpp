// The names under which a provider keeps a step's results, compiles and history.
#include <fmt/format.h>

#include "client/ci_environment.hpp"
#include "client/results/origin.hpp"
#include "client/workflows/provider.hpp"
#include "client/workflows/step.hpp"
#include "common/platform_name.hpp"
#include "common/text.hpp"

namespace weft::client::workflows {
namespace {

using Parts = std::vector<std::string>;

std::string provider_run() { return first_set({"GITHUB_RUN_ID", "BUILD_BUILDID"}); }

// Neither an artifact nor a cache is ever replaced, so each leg and each re-run needs a name of its own.
std::string leg_and_round(const Step& step) {
  return fmt::format("{}-{}", step.number("leg"), results::first_number({"GITHUB_RUN_ATTEMPT", "SYSTEM_JOBATTEMPT"}));
}

/// `key` is saved, and the newest entry that starts as `like` does is restored, or else with up to `shorter` parts
/// less.
void name_cache(const std::string& name, const Parts& key, Parts like, size_t shorter) {
  const char* separator = under_azure() ? " | " : "-";
  Parts beginnings;
  for (; beginnings.size() <= shorter; like.pop_back()) {
    // Azure compares whole parts, and GitHub letters.
    beginnings.push_back(join(like, separator) + (under_azure() ? "" : separator));
  }
  set_variable(name, join(key, separator));
  set_variable(name + "_earlier", join(beginnings, "\n"));
}

// An earlier leg's store comes first, then this row's of another run, then that of any row of the task.
void name_store(const Step& step) {
  if (!step.keeps_compiles()) return set_variable("store", "");
  const auto ticket = step.ticket();
  const Parts of_run{"weft-store-1", std::string(platform_name()), key_of(ticket ? ticket->store : step.input("task")),
                     ticket ? key_of(ticket->jobs) : step.row_key(), provider_run()};
  Parts key = of_run;
  key.push_back(leg_and_round(step));
  name_cache("store", key, of_run, 2);
}

// Azure saves whatever it restored, so only what a gate saved counts.
void name_history(const Step& step) {
  const std::string owner =
      key_of(first_set({"GITHUB_WORKFLOW", "SYSTEM_DEFINITIONID"}) + '\n' + step.ticket().value_or(Ticket()).spec);
  name_cache("history", {"weft-history-1", owner, step.command(), provider_run(), leg_and_round(step)},
             {"weft-history-1", owner, "gate"}, 0);
}

Parts rows_to_download(const Step& step) {
  if (step.command() == "gate") return {"*"};
  Parts rows;
  if (step.command() == "agent") {
    const auto needs = step.ticket()->needs;
    if (!needs) return {"*"};
    for (const size_t row : *needs) rows.push_back(std::to_string(row));
  }
  if (step.number("leg") > 1) rows.push_back(step.row_key());
  return rows;
}

// GitHub takes one pattern for an artifact's name, and Azure a pattern a line for the files in it.
std::string download_pattern(const Step& step) {
  Parts patterns;
  for (const std::string& row : rows_to_download(step))
    patterns.push_back(fmt::format("{}-{}-*{}", step.run_key(), row, under_azure() ? "/**" : ""));
  return under_azure() || patterns.size() < 2 ? join(patterns, "\n") : "{" + join(patterns, ",") + "}";
}

// A second step under the same name would pass for a new attempt of the first, and hide its result.
void take_name(const Step& step, const std::string& artifact) {
  const fs::path mark = step.file("taken") / artifact;
  if (fs::exists(mark)) {
    throw InputError(fmt::format("an earlier step of this job has the task {} too; give each its own input task",
                                 quote(step.input("task"))));
  }
  fs::create_directories(mark);
}

}  // namespace

void prepare(const Step& step) {
  const bool is_row = step.command() == "exec" || step.command() == "agent";
  const std::string artifact =
      is_row ? fmt::format("{}-{}-{}", step.run_key(), step.row_key(), leg_and_round(step)) : "";
  if (is_row) take_name(step, artifact);
  name_store(step);
  name_history(step);
  set_variable("download", download_pattern(step));
  set_variable("upload", artifact);
}

}  // namespace weft::client::workflows
