#include "client/display/job_text.hpp"

#include <fmt/format.h>

#include "client/display/run_text.hpp"
#include "common/text.hpp"
#include "dashboards/reports/standing/standing.hpp"

namespace weft::client {
namespace {

Table attempt_table(const Json& attempts) {
  Table table({">ATTEMPT", "STATE", "POOL", ">SESSION", ">TIME", ">CPU", ">MEMORY", ">EXIT", "CAUSE", "EVIDENCE"});
  table.drop_if_narrow({"SESSION", "CPU", "EXIT"});
  for (const Json& attempt : attempts) {
    table.add({shown(attempt, "number"), state_cell(attempt), shown(attempt, "pool"), shown(attempt, "session"),
               elapsed_text(attempt), shown_seconds(attempt, "cpu_seconds"), shown_size(attempt, "peak_memory_bytes"),
               shown(attempt, "exit_code"), shown(attempt, "cause"), shown(attempt, "evidence")});
  }
  return table;
}

Table step_table(const Json& attempt) {
  Table table({"STEP", ">TIME", ">EXIT"});
  const Json steps = member_or(attempt, "steps", Json::array());
  // A setup that failed is the attempt's only step.
  const bool is_listed = steps.size() == 1 && shown(steps[0], "name") == "setup";
  if (member_or(attempt, "setup_seconds", 0.0) > 0 && !is_listed)
    table.add({"(setup)", shown_seconds(attempt, "setup_seconds")});
  for (const Json& step : steps) {
    table.add({shown(step, "name"), shown_seconds(step, "seconds"), shown(step, "exit_code")});
  }
  return table;
}

void print_each(const Console& console, std::string_view label, const Json& texts) {
  for (const Json& text : texts) {
    if (text.is_string()) console.line(fmt::format("{}: {}", label, display_text(text.get<std::string>())));
  }
}

}  // namespace

void print_job(const Console& console, const Json& job) {
  const Cell state = state_cell(job);
  const std::string note = job_note(job);
  const std::string name = fmt::format("{}/{}", shown(job, "run"), shown(job, "name"));
  console.line(fmt::format("Job {} ({}) {}{}", shown(job, "id"), name, console.paint(state.text, state.colour),
                           note.empty() ? "" : ": " + note));
  for (const auto& value : job.at("matrix").items()) {
    console.line(fmt::format("  {}={}", display_text(value.key()), shown(job.at("matrix"), value.key())));
  }
  const Json attempts = member_or(job, "attempts", Json::array());
  if (attempts.empty()) return;
  for (const Table& table : {attempt_table(attempts), step_table(attempts.back())}) {
    if (!table.empty()) console.line("");
    console.table(table);
  }
  console.line("");
  if (const int legs = member_or(job, "legs", 1), helpers = member_or(job, "helpers", 0); legs > 1 || helpers > 0) {
    console.line(fmt::format("It has had {} and {}.", counted(legs, "leg"), counted(helpers, "helper")));
  }
  if (const std::string compiles = compiles_text(Json::array({job})); !compiles.empty()) console.line(compiles);
  print_each(console, "warning", job_warnings(job));
  print_each(console, "never finished", member_or(attempts.back(), "unfinished_tests", Json::array()));
  if (const std::string standing = standing_text(job); !standing.empty()) console.line("standing: " + standing);
  if (const std::string changes = reports::changes_text(job, SIZE_MAX); !changes.empty())
    console.line("changed: " + display_text(changes));
  if (const std::string advice = shown(job, "advice"); !advice.empty()) console.line("advice: " + advice);
  console.line("log: weft logs " + name);
}

}  // namespace weft::client
