#include "client/results/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <set>

#include "client/api/checkout.hpp"
#include "client/ci_environment.hpp"
#include "client/display/run_text.hpp"
#include "client/results/view.hpp"
#include "common/text.hpp"
#include "dashboards/reports/build_costs.hpp"

namespace weft::client::results {
namespace {

constexpr size_t kMostObstacles = 100;

using Entries = std::vector<const Entry*>;

// With no checkout, a pull request's rows may have built its merge commit or its head.
std::string commit_to_expect(const Origin& here, const fs::path& folder, const std::optional<Origin>& newest) {
  if (!newest) return here.commit;
  if (here.commit.empty()) return newest->commit;
  const bool is_head = source_from_environment().value_or(Source()).commit == newest->commit;
  return is_head && !newest->commit.empty() && !read_revision(fs::absolute(folder)) ? newest->commit : here.commit;
}

Origin run_to_expect(const Expected& expected, const matrix::Plan& plan, const std::optional<Origin>& newest) {
  if (!expected.spec && !expected.count && newest) {
    Origin run = *newest;
    if (!expected.commit.empty() && !run.commit.starts_with(expected.commit)) run.commit = expected.commit;
    return run;
  }
  const fs::path folder = expected.spec ? expected.spec->folder : ".";
  Origin run = expected.spec ? origin_of(folder, expected.spec->submission, plan) : origin_of(folder);
  run.commit = expected.commit.empty() ? commit_to_expect(run, folder, newest) : expected.commit;
  if (!newest || !newest->commit.starts_with(run.commit)) return run;
  // The gate may have no checkout, or be called later on another machine.
  if (!run.commit.empty()) run.commit = newest->commit;
  if (run.branch.empty()) run.branch = newest->branch;
  if (run.pull_request == 0) run.pull_request = newest->pull_request;
  return run;
}

/// Why the code that was built is in doubt; empty where it is not.
std::string mixed_code(const Entries& entries) {
  std::set<std::string> kinds;
  const Entry* repeated = nullptr;
  for (const Entry* entry : entries) {
    const Attempt* last = entry->counted();
    if (last == nullptr) continue;
    kinds.insert(last->record.origin.changes);
    if (last->record.origin.changes != entry->attempts.front().record.origin.changes) repeated = entry;
  }
  if (repeated == nullptr || kinds.size() == 1) return "";
  return repeated->name + " ran again with other local changes than the rest; run all jobs again";
}

std::string miscount(const Entries& entries, int64_t expected) {
  if (std::ssize(entries) == expected) return "";
  std::string text =
      fmt::format("--expect is {}, and there are results of {}", expected, counted(entries.size(), "job"));
  const auto repeated = std::ranges::find_if(entries, [](const Entry* entry) { return entry->attempts.size() > 1; });
  if (repeated == entries.end() || std::ssize(entries) > expected) return text;
  return fmt::format("{}; {} count as attempts of {}, so give each row its own --matrix", text,
                     (*repeated)->attempts.size(), display_text((*repeated)->name));
}

Json gate_view(const Json& run, const Entries& entries, const std::vector<std::string>& objections) {
  Json obstacles = Json::array();
  for (size_t at = 0; at < entries.size() && obstacles.size() < kMostObstacles; ++at) {
    if (entries[at]->satisfies()) continue;
    Json& obstacle = obstacles.emplace_back();
    for (const char* name : {"id", "name", "state", "cause", "problem", "evidence", "reason"})
      obstacle[name] = run["jobs"][at][name];
  }
  const bool passed = state_of(run) == State::passed;
  std::vector<std::string> details{counts_text(run), shown(run, "reason")};
  if (passed && run["counts"]["failed"] != 0) details[0] += " as allowed";
  if (passed && entries.empty()) details[0] = "the plan has no jobs, which `allow-empty` permits";
  details.insert(details.end(), objections.begin(), objections.end());
  const auto edited = std::ranges::find_if(entries, [](const Entry* entry) {
    return entry->counted() != nullptr && !entry->counted()->record.origin.changes.empty();
  });
  if (edited != entries.end()) details.push_back(display_text((*edited)->name) + " ran with local changes");
  std::erase(details, "");
  return {{"passed", passed && std::ranges::all_of(objections, &std::string::empty)},
          {"run", run["id"]},
          {"state", run["state"]},
          {"detail", join(details, "; ")},
          {"url", run["url"]},
          {"jobs", obstacles}};
}

Json with_gate(Json run, const Entries& entries, const std::string& objection) {
  Json gate = gate_view(run, entries, {objection, mixed_code(entries)});
  run["gate"] = std::move(gate);
  return run;
}

Json read_planned_run(Reader& reader, const Expected& expected) {
  matrix::Submission submission = expected.spec->submission;
  submission.force = true;
  const matrix::Plan plan = matrix::make_plan(submission, {});
  const Origin origin = run_to_expect(expected, plan, reader.newest_origin());
  Ledger ledger(reader, plan, origin);
  Entries entries(plan.jobs.size());
  for (const uint32_t job : matrix::needs_first(plan)) entries[job] = &ledger.judge(job);

  std::set<std::string> planned;
  for (const auto& job : plan.jobs) planned.insert(job.name);
  std::deque<Entry> strays;
  for (const std::string& name : reader.job_names()) {
    if (planned.contains(name)) continue;
    entries.push_back(&strays.emplace_back(entry_of(name, {{}, "spec", "it has a result, and is not in the plan"})));
  }
  Json run = run_view(origin, entries, plan.allow_empty);
  run["warnings"] = plan.warnings;
  run["partial"] = plan.partial;
  return with_gate(std::move(run), entries, plan.partial ? "the plan was cut down by --where" : "");
}

Json read_unplanned_run(Reader& reader, const Expected& expected) {
  const std::optional<Origin> newest = reader.newest_origin();
  Origin origin = run_to_expect(expected, {}, newest);
  if (newest) {
    origin.name = newest->name;
    origin.spec = newest->spec;
    origin.params = newest->params;
    origin.history_params = newest->history_params;
  }
  std::deque<Entry> found;
  Entries entries;
  for (const std::string& name : reader.job_names()) {
    Entry& entry = found.emplace_back(entry_of(name, reader.read_job(name, origin)));
    // Only a spec can allow a failure at the gate.
    if (!expected.count && entry.counted() != nullptr && entry.state == State::failed)
      entry.allowed_failure = entry.counted()->record.allowed_failure;
    entries.push_back(&entry);
  }
  return with_gate(run_view(origin, entries, false), entries,
                   expected.count ? miscount(entries, *expected.count)
                                  : "neither a spec nor --expect says which jobs there should be");
}

/// Empty unless it is there, and is no link.
fs::path file_of(const Json& attempt, std::string_view name) {
  const fs::path file = fs::path(member_or<std::string>(attempt, "folder", "")) / name;
  return file.has_parent_path() && is_plain_file(file) ? file : fs::path();
}

}  // namespace

std::vector<Option> results_options() {
  return {{"--results", "DIR", "Read this folder of results, and ask no daemon"},
          {"--expect", "N", "With --results and no spec: how many jobs `weft exec` has run"},
          {"--commit", "SHA", "With --results: the commit that they must be of (default: the checkout's)"},
          {"-p,--param", "K=V", "With --results: a parameter's value, as the rows were given it", true},
          {"--event", "JSON", "With --results: the event, as the rows were given it"}};
}

Expected expected_from(const Arguments& arguments, const std::optional<std::string>& spec) {
  Expected expected{.count = arguments.number("expect"), .commit = lower(arguments.value("commit").value_or(""))};
  if (arguments.has("commit") &&
      (expected.commit.size() < 7 || expected.commit.find_first_not_of("0123456789abcdef") != std::string::npos)) {
    throw InputError({"--commit"}, quote(expected.commit) + " is no commit; give at least 7 digits of its id");
  }
  if (spec && expected.count) throw InputError("a spec and --expect both say which jobs there are; give one of them");
  std::error_code absent;
  if (spec || (!expected.count && (fs::exists("weft.yml", absent) || fs::exists("weft.yaml", absent)))) {
    expected.spec = read_submission(arguments, spec.value_or("."));
  } else if (arguments.has("param") || arguments.has("event")) {
    throw InputError("-p and --event go with a spec; name one");
  }
  return expected;
}

Json read_run(const fs::path& folder, const Expected& expected) {
  Reader reader(folder);
  return expected.spec ? read_planned_run(reader, expected) : read_unplanned_run(reader, expected);
}

std::string read_log(const Json& attempt, int64_t offset, size_t size) {
  std::ifstream log(file_of(attempt, kLogFile), std::ios::binary);
  std::string bytes(size, '\0');
  log.seekg(std::max<int64_t>(offset, 0)).read(bytes.data(), std::ssize(bytes));
  bytes.resize(log.gcount());
  return bytes;
}

Json read_tests(const Json& attempt) try {
  Json tests = Json::array();
  const fs::path file = file_of(attempt, kTestsFile);
  if (file.empty()) return tests;
  for (const Json& test : parse_json(read_file(file), kTestsFile))
    tests.push_back(reports::test_to_json(reports::test_from_json(test)));
  return tests;
} catch (const InputError&) {
  return Json::array();
}

Json read_edges(const Json& attempt) try {
  Json edges = Json::array();
  const fs::path file = file_of(attempt, kEdgeFile);
  if (file.empty()) return edges;
  for (const Edge& edge : reports::parse_edges(read_file(file), file.string())) edges.push_back(edge_to_json(edge));
  return edges;
} catch (const InputError&) {
  return Json::array();
}

}  // namespace weft::client::results
