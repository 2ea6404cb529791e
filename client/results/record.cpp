#include "client/results/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/compile_counts.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"
#include "dashboards/reports/build_costs.hpp"

namespace weft::client::results {
namespace {

constexpr size_t kLongestResultText = 4000;
constexpr size_t kMostResultWarnings = 50;
constexpr double kMostSeconds = 1e9;

Json artifacts_to_json(const std::vector<Artifact>& artifacts) {
  Json list = Json::array();
  for (const Artifact& artifact : artifacts) list.push_back(artifact_to_json(artifact));
  return list;
}

std::vector<Artifact> artifacts_from_json(const Json& list) {
  if (list.size() > kMostArtifacts) throw InputError(fmt::format("it lists more than {} files", kMostArtifacts));
  std::vector<Artifact> artifacts;
  for (const Json& artifact : list) artifacts.push_back(artifact_from_json(artifact));
  return artifacts;
}

Time time_member(const Json& object, const char* name) {
  const auto time = parse_time(object.at(name).get<std::string>());
  if (!time) throw InputError(fmt::format("its `{}` is no time", name));
  return *time;
}

Json checked_runner(const Json& object) {
  Json runner = resources_to_json(resources_from_json(object));
  for (const char* name : {"host", "platform"}) runner[name] = member_or<std::string>(object, name, "");
  return runner;
}

void check_details(Json& details) {
  auto warnings = member_or(details, "warnings", std::vector<std::string>());
  warnings.resize(std::min(warnings.size(), kMostResultWarnings));
  for (auto& warning : warnings) warning = warning.substr(0, kLongestResultText);
  details["warnings"] = warnings;
  details["steps"] = member_or(details, "steps", Json::array_t());
  for (Json& step : details["steps"]) {
    step["name"] = step.at("name").get<std::string>();
    step["seconds"] = std::clamp(step.at("seconds").get<double>(), 0.0, kMostSeconds);
  }
  for (const char* name : {"within", "rule", "fingerprint"}) {
    if (details.contains(name) && !details[name].is_string()) details[name] = nullptr;
  }
  details["unfinished_tests"] = member_or(details, "unfinished_tests", std::vector<std::string>());
  if (details.contains("failed_tests"))
    details["failed_tests"] = details["failed_tests"].get<std::vector<std::string>>();
  if (details.contains("inventory"))
    details["inventory"] = details["inventory"].get<std::vector<std::array<std::string, 3>>>();
  if (details.contains("compiles"))
    details["compiles"] = compile_counts_to_json(compile_counts_from_json(details["compiles"]));
  if (details.contains("projected_seconds"))
    details["projected_seconds"] = std::clamp(member_or(details, "projected_seconds", 0.0), 0.0, kMostSeconds);
  for (const char* name : {"evidence_offset", "log_bytes"}) {
    if (details.contains(name) && !details[name].is_number_unsigned()) details[name] = nullptr;
  }
}

protocol::Report checked_report(const Json& object) {
  protocol::Report report = protocol::decode_report(object);
  for (double* seconds : {&report.seconds, &report.cpu_seconds, &report.setup_seconds})
    *seconds = std::clamp(*seconds, 0.0, kMostSeconds);
  for (std::string* text : {&report.evidence, &report.advice}) *text = text->substr(0, kLongestResultText);
  if (report.state != State::failed) {
    report.cause.reset();
  } else if (!report.cause) {
    report.cause = Cause::unknown;
  }
  check_details(report.details);
  return report;
}

Record record_from_json(const Json& object) {
  const auto text = [&](const char* name) { return object.at(name).get<std::string>(); };
  const Json& costs = object.at("costs");
  return {.stamp = Stamp::from_folder_name(text("attempt")).value_or(Stamp()),
          .origin = origin_from_json(object.at("run")),
          .name = text("name"),
          .task = text("task"),
          .matrix = values_from_json(object.at("matrix")),
          .pool = text("pool"),
          .work = text("work"),
          .inputs = text("inputs"),
          .store_run = object.at("store_run").get<int64_t>(),
          .runner = checked_runner(object.at("runner")),
          .started_at = time_member(object, "started_at"),
          .ended_at = time_member(object, "ended_at"),
          .report = checked_report(object.at("report")),
          .allowed_failure = object.at("allowed_failure").get<bool>(),
          .unfinished = object.at("unfinished").get<bool>(),
          .costs = costs.is_null() ? costs : reports::summary_to_json(reports::summary_from_json(costs)),
          .files = artifacts_from_json(object.at("files")),
          .artifacts = artifacts_from_json(object.at("artifacts"))};
}

}  // namespace

Stamp Stamp::after(const Stamp& previous) {
  Stamp now{.run = first_number({"GITHUB_RUN_ID", "BUILD_BUILDID"}),
            .round = first_number({"GITHUB_RUN_ATTEMPT", "SYSTEM_JOBATTEMPT"}),
            .time = wall_clock().time_since_epoch().count()};
  now = std::max(now, Stamp{previous.run, previous.round, previous.time + 1});
  now.tag = random_hex(3);
  return now;
}

std::string Stamp::folder_name() const { return fmt::format("attempt-{}-{}-{}-{}", run, round, time, tag); }

std::optional<Stamp> Stamp::from_folder_name(const std::string& name) {
  const auto words = split(name, '-');
  if (words.size() != 5 || words[0] != "attempt") return std::nullopt;
  const auto number = [&](size_t at) { return words[at].size() > 18 ? std::nullopt : parse_integer(words[at]); };
  if (!number(1) || !number(2) || !number(3)) return std::nullopt;
  return Stamp{*number(1), *number(2), *number(3), words[4]};
}

std::string record_to_text(const Record& record) {
  const Json result{{"name", record.name},
                    {"attempt", record.stamp.folder_name()},
                    {"run", origin_to_json(record.origin)},
                    {"task", record.task},
                    {"matrix", values_to_json(record.matrix)},
                    {"pool", record.pool},
                    {"work", record.work},
                    {"inputs", record.inputs},
                    {"store_run", record.store_run},
                    {"runner", record.runner},
                    {"started_at", format_time(record.started_at)},
                    {"ended_at", format_time(record.ended_at)},
                    {"report", protocol::encode(record.report)},
                    {"allowed_failure", record.allowed_failure},
                    {"unfinished", record.unfinished},
                    {"costs", record.costs},
                    {"files", artifacts_to_json(record.files)},
                    {"artifacts", artifacts_to_json(record.artifacts)}};
  return dump_json({{"version", kResultsVersion}, {"sha256", sha256_hex(dump_json(result))}, {"result", result}}, 1) +
         '\n';
}

Record record_from_text(std::string_view text) try {
  const Json document = parse_json(decode_text_file(text), kRecordFile);
  if (const auto version = document.at("version").get<int64_t>(); version != kResultsVersion) {
    throw InputError(fmt::format("it has version {} and this weft reads {}; use one release of weft in every job",
                                 version, kResultsVersion));
  }
  const Json& result = document.at("result");
  if (document.at("sha256") != sha256_hex(dump_json(result)))
    throw InputError(fmt::format("{} does not have its digest", kRecordFile));
  return record_from_json(result);
} catch (const Json::exception&) {
  throw InputError(fmt::format("{} is not as weft writes it", kRecordFile));
}

}  // namespace weft::client::results
