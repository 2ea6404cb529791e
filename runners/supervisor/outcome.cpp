#include "runners/supervisor/outcome.hpp"

#include <fmt/format.h>

#include "common/failed_tests.hpp"
#include "common/text.hpp"

namespace weft::supervisor {
namespace {

constexpr size_t kMostExplainedProcesses = 40;
constexpr size_t kMostExplainedTests = 20;

Json steps_to_json(const std::vector<StepResult>& steps) {
  Json list = Json::array();
  for (const auto& step : steps)
    list.push_back({{"name", step.name}, {"seconds", step.seconds}, {"exit_code", step.exit_code}});
  return list;
}

Json details_of(const Outcome& outcome) {
  const auto& diagnosis = outcome.diagnosis;
  Json details{{"steps", steps_to_json(outcome.steps)},
               {"processes", outcome.processes},
               {"unfinished_tests", outcome.unfinished_tests},
               {"warnings", outcome.warnings},
               {"rule", diagnosis && !diagnosis->rule.empty() ? Json(diagnosis->rule) : Json()},
               {"evidence_offset", diagnosis ? or_null(diagnosis->evidence_offset) : Json()}};
  if (diagnosis && diagnosis->within) details["within"] = to_string(*diagnosis->within);
  add_failed_tests(details, outcome.failed_tests);
  return details;
}

std::string process_line(const Json& process) {
  const auto text = [&](const char* key) { return display_text(member_or<std::string>(process, key, "")); };
  std::vector<std::string> notes{text("waits_on").empty() ? text("state") : "waits on " + text("waits_on")};
  for (const Json& pipe : member_or(process, "pipes", Json::array())) {
    notes.push_back(fmt::format("fd {} {}s pipe {}{}", member_or(pipe, "fd", 0),
                                member_or<std::string>(pipe, "end", "") == "read" ? "read" : "write",
                                member_or<uint64_t>(pipe, "id", 0), member_or(pipe, "full", false) ? " (full)" : ""));
  }
  const std::string command = text("command").empty() ? text("name") : text("command");
  return fmt::format("  {}{} {}: {}\n", std::string(2 * std::clamp(member_or(process, "depth", 0), 0, 20), ' '),
                     member_or<int64_t>(process, "pid", 0), quote(command), join(notes, "; "));
}

}  // namespace

protocol::Report to_report(const Outcome& outcome) {
  protocol::Report report;
  report.state = outcome.state;
  report.exit_code = outcome.exit_code;
  if (outcome.diagnosis) {
    report.cause = outcome.diagnosis->cause;
    report.retry = outcome.diagnosis->retry;
    report.evidence = outcome.diagnosis->evidence;
    report.advice = outcome.diagnosis->advice;
  }
  report.rescued = outcome.rescued;
  report.seconds = outcome.seconds;
  report.cpu_seconds = outcome.cpu_seconds;
  report.peak_memory_bytes = outcome.peak_memory_bytes;
  report.details = details_of(outcome);
  if (!outcome.fingerprint.empty()) report.details["fingerprint"] = outcome.fingerprint;
  if (!outcome.inventory.empty()) report.details["inventory"] = outcome.inventory;
  return report;
}

Json to_json(const Outcome& outcome) {
  const auto& diagnosis = outcome.diagnosis;
  Json report{{"state", to_string(outcome.state)},
              {"exit_code", outcome.exit_code},
              {"cause", diagnosis ? Json(to_string(diagnosis->cause)) : Json()},
              {"retry", diagnosis && diagnosis->retry},
              {"evidence", diagnosis ? Json(diagnosis->evidence) : Json()},
              {"advice", diagnosis ? Json(diagnosis->advice) : Json()},
              {"rescued", outcome.rescued},
              {"seconds", outcome.seconds},
              {"cpu_seconds", outcome.cpu_seconds},
              {"peak_memory_bytes", outcome.peak_memory_bytes}};
  report.update(details_of(outcome));
  report.erase("steps");
  return report;
}

std::string explain(const Outcome& outcome) {
  if (!outcome.diagnosis) return {};
  const Diagnosis& diagnosis = *outcome.diagnosis;
  // The rule `nested-exec` reads this line.
  std::string text = fmt::format("failed ({}{}): {}\nadvice: {}\n", to_string(diagnosis.cause),
                                 diagnosis.retry ? ", a rerun should pass" : "", diagnosis.evidence, diagnosis.advice);
  const auto& tests = outcome.unfinished_tests;
  for (size_t i = 0; i < std::min(tests.size(), kMostExplainedTests); ++i)
    text += "unfinished test: " + tests[i] + '\n';
  const Json& processes = outcome.processes;
  if (!processes.empty()) text += "processes:\n";
  for (size_t i = 0; i < std::min(processes.size(), kMostExplainedProcesses); ++i) text += process_line(processes[i]);
  if (processes.size() > kMostExplainedProcesses)
    text += fmt::format("  and {} more\n", processes.size() - kMostExplainedProcesses);
  return text;
}

}  // namespace weft::supervisor
