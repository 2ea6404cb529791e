#include "client/display/run_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/compile_counts.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "dashboards/reports/standing/shared_values.hpp"
#include "dashboards/reports/standing/standing.hpp"

namespace weft::client {
namespace {

constexpr size_t kFailuresExplained = 20;
constexpr size_t kFailuresNamed = 5;
constexpr size_t kChangesNamed = 6;

std::string since_text(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(std::max(wall_clock() - time, Duration(0)));
  return seconds.count() == 0 ? "0s" : format_duration(seconds);
}

std::string cause_text(const Json& job) {
  std::string text = shown(job, "cause");
  if (member_or(job, "exit_code", 0) != 0) text += ", exit " + shown(job, "exit_code");
  if (member_or(job, "allowed_failure", false)) text += ", allowed to fail";
  return text;
}

std::vector<std::string> progress_notes(const Json& job) {
  const Json progress = member_or(job, "progress", Json::object());
  std::vector<std::string> notes;
  if (const std::string step = shown(progress, "step"); step != "run") notes.push_back(step);
  if (const double done = member_or(progress, "fraction", 0.0); done > 0)
    notes.push_back(fmt::format("{:.0f}%", done * 100));
  if (const std::string left = shown_seconds(progress, "eta_seconds"); !left.empty()) {
    notes.push_back("about " + left + " left");
  } else if (member_or(job, "usual_seconds", 0.0) > 0) {
    notes.push_back("usually " + shown_seconds(job, "usual_seconds"));
  }
  return notes;
}

void print_alike(const Console& console, const Json& run, const std::vector<const Json*>& jobs) {
  const Json& first = *jobs.front();
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(jobs.size(), kFailuresNamed); ++i) names.push_back(shown(*jobs[i], "name"));
  const std::string more = jobs.size() > names.size() ? fmt::format(" and {} more", jobs.size() - names.size()) : "";
  const std::string head = fmt::format("{}{} failed: {}", join(names, ", "), more, cause_text(first));
  console.line("\n" + console.paint(head, state_cell(first).colour));
  const auto detail = [&](const std::string& label, const std::string& text) {
    if (!text.empty())
      console.line(fmt::format("  {} {}", console.paint(fmt::format("{:<9}", label + ":"), Colour::dim), text));
  };
  detail("evidence", shown(first, "evidence"));
  detail("standing", standing_text(first));
  detail("changed", display_text(reports::changes_text(first, kChangesNamed)));
  detail("advice", shown(first, "advice"));
  detail("note", shown(first, "reason"));
  // A results folder has it as a file.
  detail("log", first.contains("log") ? shown(first, "log")
                                      : fmt::format("weft logs {}/{}", shown(first, "run"), shown(first, "name")));
  if (shown(run, "origin") == "weft")
    detail("again", fmt::format("weft reproduce {}/{}", shown(first, "run"), shown(first, "name")));
}

}  // namespace

std::string shown(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return "";
  return display_text(found->is_string() ? found->get<std::string>() : dump_json(*found));
}

std::string standing_text(const Json& job) {
  return shown(job, "standing").empty() ? "" : shown(job, "standing") + ": " + shown(job, "standing_reason");
}

std::string shown_seconds(const Json& object, std::string_view key) {
  const double seconds = member_or(object, key, -1.0);
  return seconds < 0 ? "" : format_duration(from_seconds(seconds));
}

std::string shown_size(const Json& object, std::string_view key) {
  const auto bytes = member_or<int64_t>(object, key, 0);
  return bytes <= 0 ? "" : format_size(bytes);
}

std::string shown_age(const Json& object, std::string_view key) {
  const auto time = parse_time(shown(object, key));
  return time ? since_text(*time) + " ago" : "";
}

State state_of(const Json& item) { return parse_state(item.at("state").get<std::string>()); }

Cell state_cell(const Json& item) {
  const State state = state_of(item);
  Colour colour = Colour::yellow;
  if (state == State::passed) colour = Colour::green;
  if (state == State::running) colour = Colour::cyan;
  if (state == State::queued) colour = Colour::dim;
  if (state == State::failed && !member_or(item, "allowed_failure", false)) colour = Colour::red;
  return {to_string(state), colour};
}

std::vector<std::string> job_warnings(const Json& job) {
  const Json progress = member_or(job, "progress", Json::object());
  std::vector<std::string> warnings;
  for (const auto& warning : member_or(progress, "warnings", member_or(job, "warnings", Json::array()))) {
    if (warning.is_string()) warnings.push_back(display_text(warning.get<std::string>()));
  }
  if (member_or(progress, "misses_cap", false)) warnings.emplace_back("it will not end before the session's cap");
  return warnings;
}

std::string job_note(const Json& job) {
  const State state = state_of(job);
  std::vector<std::string> notes;
  if (state == State::failed) notes.push_back(cause_text(job));
  if (state == State::running) notes = progress_notes(job);
  if (state >= State::running && member_or(job, "attempt", 0) > 1) notes.push_back("attempt " + shown(job, "attempt"));
  if (const std::string standing = shown(job, "standing"); !standing.empty()) notes.push_back(standing);
  if (const std::string from = shown(job, "reused_from"); !from.empty()) notes.push_back("reused from job " + from);
  if (member_or(job, "other_code", false)) notes.emplace_back("on other code");
  if (member_or(job, "rescued", false)) notes.emplace_back("rescued from a full pipe");
  if (const size_t count = job_warnings(job).size(); count > 0 && has_ended(state))
    notes.push_back(counted(count, "warning"));
  if (job.contains("waiting")) notes.push_back("waits for " + shown(job["waiting"], "detail"));
  notes.push_back(shown(job, "reason"));
  std::erase(notes, "");
  return join(notes, ", ");
}

std::string elapsed_text(const Json& item) {
  const State state = state_of(item);
  if (has_ended(state)) return shown_seconds(item, "seconds");
  const auto start = parse_time(shown(item, item.contains("started_at") ? "started_at" : "created_at"));
  return start && state == State::running ? since_text(*start) : "";
}

Table job_table() {
  Table table({">ID", "JOB", "STATE", "POOL", ">TIME", ">CPU", ">MEMORY", "NOTE"});
  table.drop_if_narrow({"CPU", "MEMORY", "POOL", "ID"});
  return table;
}

void add_job_row(Table& table, const Json& job) {
  const bool ended = has_ended(state_of(job));
  const std::string pool = shown(job, "pool");
  table.add({{shown(job, "id"), Colour::dim},
             shown(job, "name"),
             state_cell(job),
             pool,
             elapsed_text(job),
             ended ? shown_seconds(job, "cpu_seconds") : "",
             ended ? shown_size(job, "peak_memory_bytes") : "",
             job_note(job)});
}

std::string counts_text(const Json& run) {
  std::vector<std::string> parts;
  for (const char* state : {"passed", "failed", "cancelled", "skipped", "running", "queued", "held"}) {
    const int count = member_or(run.at("counts"), state, 0);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, state));
  }
  return parts.empty() ? "no jobs" : join(parts, ", ");
}

std::string run_summary(const Json& run) {
  const State state = state_of(run);
  const char* verb = has_ended(state) ? "" : "is ";
  if (state == State::cancelled) verb = "was ";
  const std::string time = elapsed_text(run);
  const std::string reason = shown(run, "reason");
  return fmt::format("Run {} ({}) {}{}{}: {}{}", shown(run, "id"), shown(run, "name"), verb, to_string(state),
                     time.empty() ? "" : " after " + time, counts_text(run), reason.empty() ? "" : "; " + reason);
}

void print_failures(const Console& console, const Json& run) {
  std::vector<std::vector<const Json*>> groups;
  std::map<std::string, size_t> group_of;
  for (const Json& job : run.at("jobs")) {
    if (state_of(job) != State::failed) continue;
    const std::string key = join({cause_text(job), shown(job, "evidence"), shown(job, "standing")}, "\n");
    const auto [found, added] = group_of.try_emplace(key, groups.size());
    if (added) groups.emplace_back();
    groups[found->second].push_back(&job);
  }
  const auto may_fail = [](const auto& group) { return member_or(*group[0], "allowed_failure", false); };
  std::ranges::sort(groups, {}, [&](const auto& group) {
    return std::tuple(may_fail(group), reports::standing_rank(*group[0]), group[0]);
  });
  const size_t left_out = groups.size() - std::min(groups.size(), kFailuresExplained);
  groups.resize(groups.size() - left_out);
  // What fails the run comes last, next to the summary.
  std::ranges::rotate(groups, std::ranges::find_if(groups, may_fail));
  for (const auto& group : groups) print_alike(console, run, group);
  if (left_out > 0) {
    console.line(fmt::format("\n{} left out; `weft status {} --json` has all of them",
                             counted(left_out, "other failure"), shown(run, "id")));
  }
  std::vector<const Json*> jobs;
  for (const Json& job : run.at("jobs")) jobs.push_back(&job);
  if (const std::string shared = reports::shared_values_text(jobs); !shared.empty())
    console.line(
        fmt::format("\nAll {} failed jobs have {}", member_or(run.at("counts"), "failed", 0), display_text(shared)));
}

std::string compiles_text(const Json& jobs) {
  CompileCounts counts;
  for (const Json& job : jobs) counts += compile_counts_from_json(member_or(job, "compiles", Json::object()));
  const auto all = static_cast<size_t>(counts.compiled + counts.fetched + counts.uncacheable);
  if (all == 0) return "";
  std::string text = fmt::format("Fetched {} of {}", counts.fetched, counted(all, "compile"));
  const auto has_other_sessions = [](const Json& job) {
    return member_or(job, "legs", 1) > 1 || member_or(job, "helpers", 0) > 0;
  };
  if (counts.fetched > 0 && counts.seconds_saved == 0 && std::ranges::any_of(jobs, has_other_sessions)) {
    text = fmt::format("Compiled {}; legs and helpers fetched them from each other {}",
                       counted(counts.compiled, "file"), counted(counts.fetched, "time"));
  } else if (counts.fetched > 0) {
    text += fmt::format(", which saved {} of compiling", format_duration(from_seconds(counts.seconds_saved)));
  }
  if (counts.uncacheable > 0) text += fmt::format("; {} cannot be stored", counts.uncacheable);
  return text;
}

void print_outcome(const Console& console, const Json& run) {
  print_failures(console, run);
  const State state = state_of(run);
  const std::string id = shown(run, "id");
  console.line("\n" + console.paint(run_summary(run), state_cell(run).colour));
  if (const std::string compiles = compiles_text(run.at("jobs")); !compiles.empty()) console.line(compiles);
  if (state == State::passed && member_or(run.at("counts"), "failed", 0) > 0) {
    console.line("Every job that failed is allowed to");
  }
  if (std::ranges::any_of(run.at("jobs"), [](const Json& job) { return member_or(job, "other_code", false); })) {
    console.line("Some jobs ran on other code than the run's, so it cannot pass the gate; start a new run");
  }
  if (member_or(run, "partial", false)) console.line("--where left jobs out, so this run cannot pass the gate");
  if (state == State::held) console.line(fmt::format("Release it with `weft approve {}`", id));
  if (has_ended(state) && state != State::passed && !run.at("jobs").empty()) {
    console.line(fmt::format("Repeat what did not pass with `weft rerun {}`", id));
  }
}

}  // namespace weft::client
