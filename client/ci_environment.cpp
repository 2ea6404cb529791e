#include "client/ci_environment.hpp"

#include "common/files.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace weft::client {
namespace {

std::string ci_variable(const char* name) { return environment(name).value_or(""); }
bool on_github() { return lower(ci_variable("GITHUB_ACTIONS")) == "true"; }
bool on_azure() { return lower(ci_variable("TF_BUILD")) == "true"; }

std::string event_text(const Json& event, const char* path) {
  const Json::json_pointer pointer(path);
  return event.contains(pointer) && event[pointer].is_string() ? event[pointer].get<std::string>() : "";
}

void add_to_event(Json& event, const char* key, const std::string& value) {
  if (!value.empty() && !event.contains(key)) event[key] = value;
}

std::string branch_of(const std::string& ref) {
  constexpr std::string_view kHeads = "refs/heads/";
  return ref.starts_with(kHeads) ? ref.substr(kHeads.size()) : "";
}

Json github_event() {
  const std::string path = ci_variable("GITHUB_EVENT_PATH");
  // A container step may have the variable without the file.
  Json event = !path.empty() && fs::exists(path) ? parse_json(read_file(path), "GITHUB_EVENT_PATH") : Json::object();
  if (!event.is_object()) throw InputError("the file at GITHUB_EVENT_PATH does not hold an object; give --event");
  add_to_event(event, "name", ci_variable("GITHUB_EVENT_NAME"));
  add_to_event(event, "ref", ci_variable("GITHUB_REF"));
  add_to_event(event, "branch", ci_variable("GITHUB_HEAD_REF"));
  add_to_event(event, "branch", branch_of(ci_variable("GITHUB_REF")));
  add_to_event(event, "title", event_text(event, "/pull_request/title"));
  return event;
}

Json azure_event() {
  Json event = Json::object();
  const std::string reason = ci_variable("BUILD_REASON");
  if (reason == "PullRequest") event["name"] = "pull_request";
  if (reason == "IndividualCI" || reason == "BatchedCI") event["name"] = "push";
  add_to_event(event, "name", lower(reason));
  add_to_event(event, "ref", ci_variable("BUILD_SOURCEBRANCH"));
  const std::string head = ci_variable("SYSTEM_PULLREQUEST_SOURCEBRANCH");
  add_to_event(event, "branch", head.starts_with("refs/") ? branch_of(head) : head);
  add_to_event(event, "branch", branch_of(ci_variable("BUILD_SOURCEBRANCH")));
  add_to_event(event, "title", ci_variable("BUILD_SOURCEVERSIONMESSAGE"));
  add_to_event(event, "author", ci_variable("BUILD_REQUESTEDFOR"));
  if (lower(ci_variable("SYSTEM_PULLREQUEST_ISFORK")) == "true") event["fork"] = true;
  // For a repository on GitHub the id is not the number that people see.
  for (const char* name : {"SYSTEM_PULLREQUEST_PULLREQUESTID", "SYSTEM_PULLREQUEST_PULLREQUESTNUMBER"}) {
    if (const auto number = parse_integer(ci_variable(name))) event["pull_request"] = *number;
  }
  return event;
}

Source github_source() {
  Source source{ci_variable("GITHUB_REPOSITORY"), ci_variable("GITHUB_SHA")};
  if (ci_variable("GITHUB_EVENT_NAME") != "pull_request") return source;
  if (auto head = event_text(github_event(), "/pull_request/head/sha"); !head.empty()) source.commit = std::move(head);
  return source;
}

Source azure_source() {
  const bool hosted_on_github = ci_variable("BUILD_REPOSITORY_PROVIDER") == "GitHub";
  const std::string head = ci_variable("SYSTEM_PULLREQUEST_SOURCECOMMITID");
  return {ci_variable(hosted_on_github ? "BUILD_REPOSITORY_NAME" : "BUILD_REPOSITORY_URI"),
          head.empty() ? ci_variable("BUILD_SOURCEVERSION") : head};
}

}  // namespace

Json event_from_environment() {
  if (on_github()) return github_event();
  return on_azure() ? azure_event() : Json::object();
}

std::optional<Source> source_from_environment() {
  if (!on_github() && !on_azure()) return std::nullopt;
  const Source source = on_github() ? github_source() : azure_source();
  return source.repository.empty() || source.commit.empty() ? std::nullopt : std::optional(source);
}

std::string first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = ci_variable(name); !value.empty()) return value;
  }
  return {};
}

fs::path runner_scratch_folder() {
  const fs::path folder = first_set({"RUNNER_TEMP", "AGENT_TEMPDIRECTORY"});
  return folder.empty() ? fs::temp_directory_path() : folder;
}

}  // namespace weft::client
