#include <fmt/format.h>

#include <algorithm>

#include "client/command.hpp"
#include "client/display/plan_text.hpp"
#include "client/plan_document.hpp"
#include "client/submission.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

Json planned_job_json(const matrix::PlannedJob& job) {
  return {{"name", job.name}, {"task", job.task}, {"matrix", values_to_json(job.matrix)}};
}

int explain_plan(const Arguments& arguments, const LocalSubmission& local) {
  const std::vector<matrix::Explanation> rows = matrix::explain_rows(local.submission);
  if (!arguments.has("json")) {
    show_explanations(Console(), rows);
    return kExitPassed;
  }
  Json document{{"rows", Json::array()}};
  for (const matrix::Explanation& row : rows) {
    document["rows"].push_back({{"name", row.name},
                                {"task", row.task},
                                {"matrix", values_to_json(row.matrix)},
                                {"planned", row.planned},
                                {"reason", row.reason},
                                {"file", row.place.file},
                                {"line", row.place.line},
                                {"source", row.source},
                                {"derived_lines", row.derived_lines}});
  }
  print_json(document);
  return kExitPassed;
}

int diff_plan(const Arguments& arguments, const LocalSubmission& local) {
  if (arguments.has("where")) throw InputError("--diff compares whole plans; leave out --where");
  matrix::Submission other = read_submission(arguments, *arguments.value("diff")).submission;
  // A parameter may be what the change adds.
  const Yaml root = parse_yaml(other.spec, other.spec_name);
  const Yaml* declared = root.find("params");
  std::erase_if(other.params,
                [&](const auto& param) { return declared == nullptr || declared->find(param.first) == nullptr; });
  const matrix::Plan after = matrix::make_plan(local.submission, {});
  const matrix::Plan before = matrix::make_plan(other, {});
  const matrix::PlanDiff diff = matrix::diff_plans(before, after);
  if (!arguments.has("json")) {
    show_plan_diff(Console(), diff);
    return kExitPassed;
  }
  Json document{
      {"added", Json::array()}, {"removed", Json::array()}, {"changed", Json::array()}, {"unchanged", diff.unchanged}};
  for (const matrix::PlannedJob* job : diff.added) document["added"].push_back(planned_job_json(*job));
  for (const matrix::PlannedJob* job : diff.removed) document["removed"].push_back(planned_job_json(*job));
  for (const auto& [job, keys] : diff.changed) document["changed"].emplace_back(planned_job_json(*job))["keys"] = keys;
  print_json(document);
  return kExitPassed;
}

/// One line, ready for $GITHUB_OUTPUT or an Azure variable.
void print_provider_matrix(const Arguments& arguments, const std::string& document) {
  const Json whole = Json::parse(document);
  const Json parts = whole.contains("parts") && whole["parts"].is_array() ? whole["parts"] : Json::array({whole});
  if (!arguments.has("part")) {
    if (parts.size() > 1)
      notice(fmt::format("past 256 rows, so the matrix is in {} parts; --part N prints one", parts.size()));
    return print_json_text(dump_json(whole));
  }
  const auto part = parse_integer(*arguments.value("part"));
  if (!part || *part < 1 || static_cast<size_t>(*part) > parts.size()) {
    throw InputError(fmt::format("--part is {}, and the matrix has {}; count from 1", quote(*arguments.value("part")),
                                 counted(parts.size(), "part")));
  }
  print_json_text(dump_json(parts[*part - 1]));
}

int run_plan(const Arguments& arguments) {
  const std::vector<std::string> formats{"json", "github", "azure"};
  const std::string format = arguments.value("format").value_or("json");
  if (std::ranges::count(formats, format) == 0) {
    throw InputError(fmt::format("unknown format {}; {}", quote(format), suggest(format, formats)));
  }
  if (std::ranges::count(std::array{arguments.has("explain"), arguments.has("diff"), format != "json"}, true) > 1) {
    throw InputError("--explain, --diff and --format each print something else; use one of them");
  }
  if (arguments.has("part") && format == "json") throw InputError("--part goes with --format github or azure");

  const LocalSubmission local = read_submission(arguments);
  if (arguments.has("explain")) return explain_plan(arguments, local);
  if (arguments.has("diff")) return diff_plan(arguments, local);
  const std::string document = plan_document(arguments, local, format);
  if (format != "json") {
    print_provider_matrix(arguments, document);
  } else if (arguments.has("json") || arguments.has("format")) {
    print_json_text(trim(document));
  } else {
    show_plan(Console(), document);
  }
  return kExitPassed;
}

}  // namespace

Command plan_command() {
  std::vector<Option> options = submission_options();
  options.insert(options.end(),
                 {{"--config", "FILE", "Plan for the pools of this weftd.yml, without a daemon"},
                  {"--no-daemon", "", "Ask no daemon, and take every pool as uncapped"},
                  {"--history", "DIR", "Take durations from this folder of `weft gate`, and ask no daemon"},
                  {"--repository", "REPO", "Whose history the daemon uses; default: as `weft run` would choose"},
                  {"--explain", "", "Say why each row is a job or is not, with its line"},
                  {"--diff", "OTHER", "List the jobs added, removed and changed since the spec OTHER"},
                  {"--format", "FORMAT", "github or azure: the sessions as that provider's matrix"},
                  {"--part", "N", "With --format, only this part of a matrix of more than 256 rows"},
                  {"--json", "", "Print JSON"}});
  return {"plan",
          "Show a spec's jobs and sessions, and what they will take; starts nothing",
          options,
          {"weft plan", "weft plan examples/onnxruntime --config examples/onnxruntime/weftd.yml -p lto=off",
           "weft plan --explain --where platform=osx-arm64", "git show main:weft.yml | weft plan --diff -",
           R"x(echo "matrix=$(weft plan --format github)" >> "$GITHUB_OUTPUT")x"},
          run_plan};
}

}  // namespace weft::client
