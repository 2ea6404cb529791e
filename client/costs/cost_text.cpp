#include "client/costs/cost_text.hpp"

#include <fmt/format.h>

#include <map>

#include "client/display/run_text.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

void print_section(const Console& console, std::string_view title, const Table& table) {
  if (table.empty()) return;
  console.line("");
  console.line(console.paint(title, Colour::bold));
  console.table(table);
}

Cell edge_note(const Json& edge) {
  if (shown(edge, "exit_code").empty()) return {"not finished", Colour::yellow};
  if (edge.at("exit_code") != 0) return {"exit " + shown(edge, "exit_code"), Colour::red};
  const std::string cache = shown(edge, "cache");
  return {cache.empty() ? "" : "cache " + cache};
}

std::string cpu_text(const Json& totals) {
  const std::string cpu = shown_seconds(totals, "cpu_seconds");
  if (cpu.empty()) return "";
  if (member_or(totals, "link_cpu_seconds", 0.0) <= 0) return fmt::format("; {} of CPU, with no link measured", cpu);
  return fmt::format("; {} of CPU, of which {} linking", cpu, shown_seconds(totals, "link_cpu_seconds"));
}

Table edge_table(const Json& edges) {
  Table table({">WALL", ">CPU", ">MEMORY", ">SIZE", "KIND", "NOTE", "OUTPUT"});
  for (const Json& edge : edges) {
    table.add({shown_seconds(edge, "seconds"), shown_seconds(edge, "cpu_seconds"),
               shown_size(edge, "peak_memory_bytes"), shown_size(edge, "bytes"), shown(edge, "kind"), edge_note(edge),
               shown(edge, "output")});
  }
  return table;
}

std::string some_names(std::vector<std::string> names) {
  constexpr size_t kMostNamed = 8;
  const std::string more = names.size() > kMostNamed ? fmt::format(" and {} more", names.size() - kMostNamed) : "";
  names.resize(std::min(names.size(), kMostNamed));
  return display_text(join(names, ", ")) + more;
}

std::string shown_share(const Json& object, std::string_view key) {
  return shown(object, key).empty() ? "" : fmt::format("{:.0f}%", 100 * member_or(object, key, 0.0));
}

std::string both_sides(const Json& sides, std::string (*show)(const Json&, std::string_view)) {
  return show(sides, "a").empty() ? "" : fmt::format("{} -> {}", show(sides, "a"), show(sides, "b"));
}

std::string size_change(const Json& bytes) {
  const double before = member_or(bytes, "a", 0.0);
  if (before <= 0) return "";
  return fmt::format("{} ({:+.1f}%)", both_sides(bytes, shown_size), 100 * (member_or(bytes, "b", 0.0) / before - 1));
}

}  // namespace

void print_report_warnings(const Json& report) {
  for (const Json& warning : member_or(report, "warnings", Json::array()))
    notice(display_text(warning.get<std::string>()));
}

void print_costs(const Console& console, const Json& report) {
  const Json& totals = report.at("totals");
  const auto count = [&](std::string_view key) { return member_or<size_t>(totals, key, 0); };
  if (count("edges") > 0) {
    console.line(fmt::format("{} in {}{}.", counted(count("edges"), "command"), shown_seconds(totals, "wall_seconds"),
                             cpu_text(totals)));
  }
  if (count("tests") > 0)
    console.line(fmt::format("{} in {}.", counted(count("tests"), "test"), shown_seconds(totals, "test_seconds")));
  if (count("edges") + count("tests") == 0) {
    console.line("Nothing was recorded. Build through `weft launch`, or with ninja in WEFT_JOB_DIR.");
  }
  print_section(console, "Slowest", edge_table(report.at("slowest")));
  print_section(console, "Hungriest", edge_table(report.at("hungriest")));
  print_section(console, "Not finished", edge_table(report.at("unfinished")));
  Table tests({">TIME", "STATE", "TEST"});
  for (const Json& test : report.at("tests"))
    tests.add({shown_seconds(test, "seconds"), state_cell(test), shown(test, "name")});
  print_section(console, "Slowest tests", tests);
  Table artifacts({">SIZE", "PATH"});
  for (const Json& artifact : report.at("artifacts"))
    artifacts.add({shown_size(artifact, "size"), shown(artifact, "path")});
  print_section(console, "Largest artifacts", artifacts);
  print_report_warnings(report);
}

void print_misses(const Console& console, const Json& report) {
  Table table({">TIME", ">COMPILES", "REASON", "DETAIL"});
  for (const Json& group : report.at("miss_reasons")) {
    const std::string detail = shown(group, "detail");
    const std::string sources = shown(group, "slowest") + (member_or(group, "compiles", 0) > 1 ? " and others" : "");
    table.add({shown_seconds(group, "seconds"), shown(group, "compiles"), shown(group, "reason"),
               detail.empty() ? sources : detail});
  }
  console.table(table);
  if (table.empty()) console.line("No miss was recorded: every compile was fetched, or the task has no `cache`.");
}

void print_comparison(const Console& console, const Json& comparison) {
  if (const std::string spec = shown(comparison, "spec"); !spec.empty())
    console.line(console.paint(spec, Colour::bold));
  const auto summary = comparison.at("summary").get<std::string>();
  for (const auto& sentence : split(summary, '\n')) console.line(display_text(sentence));
  for (const auto& warning : member_or(comparison, "warnings", std::vector<std::string>())) {
    if (summary.find(warning) == std::string::npos) notice(display_text(warning));
  }
  Table groups({"GROUP", ">SAMPLES", ">TIME", ">CPU", ">LINK SHARE", ">SIZE", ">HEADROOM"});
  Table jobs({"JOB", "POOL", ">SAMPLES", ">TIME", ">RATIO", ">SIZE"});
  size_t job_count = 0;
  for (const Json& group : comparison.at("groups")) {
    groups.add({shown(group, "name"), both_sides(group.at("samples"), shown),
                both_sides(group.at("seconds"), shown_seconds), both_sides(group.at("cpu_seconds"), shown_seconds),
                both_sides(group.at("link_share"), shown_share), size_change(group.at("bytes")),
                both_sides(group.at("headroom"), shown_share)});
    for (const Json& job : group.at("jobs")) {
      ++job_count;
      std::string name = shown(job, "name");
      for (const auto& [key, value] : job.at("params").items())
        name += display_text(fmt::format(" {}={}", key, value.get<std::string>()));
      jobs.add({name, shown(job, "pool"), both_sides(job.at("samples"), shown),
                both_sides(job.at("seconds"), shown_seconds), fmt::format("{:.2f}x", job.at("ratio").get<double>()),
                size_change(job.at("bytes"))});
    }
  }
  print_section(console,
                fmt::format("{} {} -> {}, for the average job", shown(comparison, "by"), shown(comparison, "a"),
                            shown(comparison, "b")),
                groups);
  if (job_count > comparison.at("groups").size()) print_section(console, "Each job", jobs);

  constexpr size_t kMostShown = 20;
  Table left_out({"JOB", ">ATTEMPT", "WHY"});
  size_t listed = 0;
  for (const Json& one : comparison.at("left_out")) {
    if (listed++ < kMostShown)
      left_out.add({shown(one, "run") + "/" + shown(one, "name"), shown(one, "attempt"), shown(one, "reason")});
  }
  print_section(console,
                fmt::format("Left out: {}{}", shown(comparison, "left_out_count"),
                            listed > kMostShown ? " (--json lists more)" : ""),
                left_out);
}

void print_parallel(const Console& console, const Json& advice) {
  Table table({"JOB", ">CORES USED", ">PEAK", ">MEMORY", ">-j SEEN", ">-j MEMORY ALLOWS"});
  std::map<std::string, std::vector<std::string>> jobs_by_advice;
  for (const Json& job : advice.at("jobs")) {
    const std::string cpus = shown(job, "cpus");
    table.add({shown(job, "name"),
               fmt::format("{:.1f}{}", job.at("used_cpus").get<double>(), cpus.empty() ? "" : " of " + cpus),
               shown_size(job, "peak_memory_bytes"), shown_size(job, "memory_bytes"), shown(job, "parallel_seen"),
               shown(job, "safe_parallel")});
    jobs_by_advice[shown(job, "advice")].push_back(shown(job, "name"));
  }
  if (table.empty()) return console.line("No job with a measured CPU time has ended yet.");
  console.table(table);
  console.line("");
  for (const auto& [text, names] : jobs_by_advice) {
    console.line(
        fmt::format("{}{}: {}", names[0], names.size() > 1 ? " and " + counted(names.size() - 1, "other") : "", text));
  }
}

void print_overhead(const Console& console, const Json& advice) {
  if (advice.at("run").is_null()) return console.line("No run has ended yet.");
  console.line(fmt::format("Run {}{}", shown(advice, "run"),
                           advice.at("setup").empty() ? " has no set-up worth sharing." : " repeated this set-up:"));
  for (const Json& row : advice.at("setup")) {
    console.line(fmt::format("  {} on {}: {} x {} = {}. {}", shown(row, "what"), shown(row, "pool"),
                             shown(row, "sessions"), shown_seconds(row, "seconds_each"),
                             shown_seconds(row, "total_seconds"), shown(row, "advice")));
    console.line("    " + some_names(member_or(row, "job_names", std::vector<std::string>())));
  }
  Table queue({"POOL", ">JOBS", ">MEDIAN", ">LONGEST"});
  for (const Json& row : advice.at("queue")) {
    queue.add({shown(row, "pool"), shown(row, "jobs"), shown_seconds(row, "median_seconds"),
               shown_seconds(row, "longest_seconds")});
  }
  print_section(console, "Time in the queue", queue);
  Table slowdowns({"JOB", "POOL", ">BEFORE", ">AFTER", ">RATIO", ">SINCE RUN", "COMMIT", "BRANCH"});
  for (const Json& row : advice.at("slowdowns")) {
    slowdowns.add({shown(row, "name"), shown(row, "pool"), shown_seconds(row, "before_seconds"),
                   shown_seconds(row, "after_seconds"), fmt::format("{:.2f}x", row.at("ratio").get<double>()),
                   shown(row, "run"), shown(row, "commit"), shown(row, "branch")});
  }
  print_section(console, "Slowdowns beyond noise", slowdowns);
  if (slowdowns.empty()) console.line("\nNo job has become slower beyond noise.");
  print_report_warnings(advice);
}

}  // namespace weft::client
