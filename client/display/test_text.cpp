#include "client/display/test_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/display/run_text.hpp"
#include "common/text.hpp"
#include "dashboards/reports/standing/standing.hpp"

namespace weft::client {
namespace {

constexpr size_t kMostVerdictsShown = 20;
constexpr size_t kMostTestsNamed = 3;
constexpr size_t kMostChangesNamed = 10;

std::string only_text(const Json& test) {
  std::vector<std::string> axes;
  for (const auto& [axis, values] : test.at("only").items())
    axes.push_back(axis + "=" + join(values.get<std::vector<std::string>>(), " or "));
  return join(axes, " and ");
}

// With a dot for a pass, the failures stand out.
std::string history_text(const Json& job) {
  std::string marks = shown(job, "history");
  std::ranges::replace(marks, 'p', '.');
  std::ranges::replace(marks, 'f', 'F');
  return marks;
}

Table trouble_table(const Json& tests, const char* heading, const char* count) {
  Table table({"TEST", heading, "ONLY FOR", "JOB", "HISTORY"});
  table.drop_if_narrow({"JOB"});
  for (const Json& test : tests) {
    const Json& job = test.at("jobs").at(0);
    table.add({shown(test, "name"), shown(test, count), only_text(test), shown(job, "name"), history_text(job)});
  }
  return table;
}

Table slow_table(const Json& tests) {
  Table table({"TEST", ">TIME", ">USUALLY", "JOB", "HISTORY"});
  table.drop_if_narrow({"HISTORY"});
  for (const Json& test : tests) {
    const Json& jobs = test.at("jobs");
    const auto slowest = std::find_if(jobs.begin(), jobs.end(),
                                      [&](const Json& job) { return job.at("seconds") == test.at("seconds"); });
    const Json job = slowest == jobs.end() ? Json::object() : *slowest;
    table.add({shown(test, "name"), shown_seconds(test, "seconds"), shown_seconds(test, "usual_seconds"),
               shown(job, "name"), history_text(job)});
  }
  return table;
}

void print_titled(const Console& console, const std::string& title, const Table& table, size_t left_out,
                  std::string_view remedy) {
  if (table.empty()) return;
  console.line(console.paint(title, Colour::bold));
  console.table(table);
  if (left_out > 0) console.line(fmt::format("and {} more; see {}", left_out, remedy));
  console.line("");
}

std::string what_failed(const Json& job) {
  auto tests = job.at("tests").get<std::vector<std::string>>();
  if (tests.empty()) return job.at("evidence");
  const size_t more = tests.size() - std::min(tests.size(), kMostTestsNamed);
  tests.resize(tests.size() - more);
  return join(tests, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

void print_verdict_list(const Console& console, const char* title, const Json& jobs, Colour colour) {
  Table table({"JOB", "CAUSE", "FAILURE"});
  const size_t count = std::min(jobs.size(), kMostVerdictsShown);
  for (size_t at = 0; at < count; ++at)
    table.add({{shown(jobs[at], "name"), colour}, shown(jobs[at], "cause"), what_failed(jobs[at])});
  print_titled(console, fmt::format("{}: {}", title, counted(jobs.size(), "job")), table, jobs.size() - count,
               "--json");
}

}  // namespace

void print_tests(const Console& console, const Json& report) {
  const auto count = [&](const char* name) { return report.at("counts").at(name).get<size_t>(); };
  if (count("tests") == 0) {
    console.line(
        "No test is known. weft reads JUnit, CTest and GoogleTest reports, and the failures that a log names.");
    return;
  }
  const Json& failed = report.at("failed");
  const Json& flaky = report.at("flaky");
  print_titled(console, "Failed", trouble_table(failed, ">JOBS", "failed_jobs"), count("failed") - failed.size(),
               "--limit");
  print_titled(console, "Flaky: failed, then passed with no change", trouble_table(flaky, ">TIMES", "flakes"),
               count("flaky") - flaky.size(), "--limit");
  print_titled(console, "Slowest", slow_table(report.at("slow")), 0, "");
  console.line(fmt::format("{}: {} failed, {} flaky. A history ends with run {}; a dot is a pass, and F a failure.",
                           counted(count("tests"), "test"), count("failed"), count("flaky"), shown(report, "run")));
}

void print_verdicts(const Console& console, const Json& comparison) {
  if (!comparison.contains("newly_failing")) return;
  if (comparison.at("newly_failing").empty() && comparison.at("newly_passing").empty())
    console.line("No job newly fails or passes.\n");
  print_verdict_list(console, "Newly failing", comparison.at("newly_failing"), Colour::red);
  if (const std::string changes = reports::changes_text(comparison, kMostChangesNamed); !changes.empty())
    console.line(fmt::format("Changed for them: {}\n", display_text(changes)));
  print_verdict_list(console, "Newly passing", comparison.at("newly_passing"), Colour::green);
  print_verdict_list(console, "Failing in both", comparison.at("still_failing"), Colour::yellow);
}

}  // namespace weft::client
