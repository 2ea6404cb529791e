#include "client/results/origin.hpp"

#include <fmt/format.h>

#include "client/api/checkout.hpp"
#include "client/ci_environment.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"
#include "runners/supervisor/program.hpp"

namespace weft::client::results {
namespace {

std::string provider_page() {
  if (const std::string run = first_set({"GITHUB_RUN_ID"}); !run.empty()) {
    return fmt::format("{}/{}/actions/runs/{}", first_set({"GITHUB_SERVER_URL"}), first_set({"GITHUB_REPOSITORY"}),
                       run);
  }
  const std::string build = first_set({"BUILD_BUILDID"});
  if (build.empty()) return "";
  return fmt::format("{}{}/_build/results?buildId={}", first_set({"SYSTEM_COLLECTIONURI"}),
                     url_encode(first_set({"SYSTEM_TEAMPROJECT"})), build);
}

void add_event(Origin& origin, const Json& event) {
  const auto text = [&](const char* name) {
    return event.contains(name) && event[name].is_string() ? event[name].get<std::string>() : "";
  };
  if (const std::string branch = text("branch"); !branch.empty()) origin.branch = branch;
  origin.title = text("title");
  Json request = member_or(event, "pull_request", Json());
  if (request.is_object()) request = member_or(request, "number", Json());
  if (request.is_number_integer()) origin.pull_request = request.get<int64_t>();
}

// A checkout on Windows has other line ends.
std::string spec_digest(const matrix::Submission& submission) {
  Sha256 digest;
  digest.add(submission.spec);
  for (const auto& [path, bytes] : submission.files) digest.add('\0' + path + '\0' + decode_text_file(bytes));
  return digest.hex();
}

// Results are often public.
Values without_secrets(Values params) {
  for (auto& [name, value] : params) {
    if (!supervisor::secret_values({{variable_name("PARAM", name), value}}).empty()) value = "***";
  }
  return params;
}

}  // namespace

Origin origin_of(const fs::path& folder) {
  const Revision revision = read_revision(fs::absolute(folder)).value_or(Revision());
  Origin origin{.repository = first_set({"GITHUB_REPOSITORY", "BUILD_REPOSITORY_NAME"}),
                .commit = revision.commit.empty() ? first_set({"GITHUB_SHA", "BUILD_SOURCEVERSION"}) : revision.commit,
                .changes = revision.changes,
                .branch = revision.branch,
                .base_branch = first_set({"GITHUB_BASE_REF", "SYSTEM_PULLREQUEST_TARGETBRANCHNAME"}),
                .number = first_number({"GITHUB_RUN_NUMBER", "BUILD_BUILDID"}),
                .url = provider_page()};
  add_event(origin, event_from_environment());
  return origin;
}

Origin origin_of(const fs::path& folder, const matrix::Submission& submission, const matrix::Plan& plan) {
  Origin origin = origin_of(folder);
  add_event(origin, submission.event);
  origin.name = plan.name;
  origin.spec = spec_digest(submission);
  origin.params = without_secrets(plan.params);
  origin.history_params = without_secrets(plan.history_params);
  return origin;
}

Json origin_to_json(const Origin& origin) {
  return {{"name", origin.name},
          {"spec", origin.spec},
          {"params", values_to_json(origin.params)},
          {"history_params", values_to_json(origin.history_params)},
          {"repository", origin.repository},
          {"commit", origin.commit},
          {"changes", origin.changes},
          {"branch", origin.branch},
          {"base_branch", origin.base_branch},
          {"title", origin.title},
          {"pull_request", origin.pull_request},
          {"number", origin.number},
          {"url", origin.url}};
}

Origin origin_from_json(const Json& object) {
  const auto text = [&](const char* name) { return member_or<std::string>(object, name, ""); };
  return {.name = text("name"),
          .spec = text("spec"),
          .params = values_from_json(object.at("params")),
          .history_params = values_from_json(object.at("history_params")),
          .repository = text("repository"),
          .commit = text("commit"),
          .changes = text("changes"),
          .branch = text("branch"),
          .base_branch = text("base_branch"),
          .title = text("title"),
          .pull_request = member_or<int64_t>(object, "pull_request", 0),
          .number = member_or<int64_t>(object, "number", 0),
          .url = text("url")};
}

std::string work_digest(const Work& work) {
  Json object = work_to_json(work);
  // `--cold` changes where results come from, and not what is built.
  object.erase("cache");
  object.erase("reuse");
  return sha256_hex(dump_json(object));
}

int64_t first_number(std::initializer_list<const char*> names) {
  const std::string text = first_set(names);
  return text.size() > 18 ? 0 : std::max<int64_t>(parse_integer(text).value_or(0), 0);
}

}  // namespace weft::client::results
