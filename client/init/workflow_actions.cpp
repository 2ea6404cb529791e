#include "client/init/workflow_actions.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "common/text.hpp"

namespace weft::client::init {
namespace {

bool any_is_not(const Column& column, const std::vector<std::string>& usual) {
  return std::ranges::any_of(column, [&](const auto& value) { return std::ranges::count(usual, lower(value)) == 0; });
}

void carry_checkout(const Yaml& with, const WorkflowScope& scope, CarriedTask& task) {
  static const RE2 own_commit(R"(\$\{\{\s*github\.(sha|ref|head_ref|event\.pull_request\.head\.(sha|ref))\s*\}\})");
  static const RE2 own_repository(R"(\$\{\{\s*github\.(repository|event\.pull_request\.head\.repo\.full_name)\s*\}\})");
  check_keys(with, {"repository", "ref", "path", "submodules", "fetch-depth", "fetch-tags", "lfs", "token",
                    "persist-credentials", "clean", "show-progress", "filter", "set-safe-directory"});
  if (!RE2::FullMatch(text_under(with, {"repository"}), own_repository) &&
      any_is_not(scope.column(&with, "repository"), {""}))
    throw NotCarried("checks out another repository");
  if (!RE2::FullMatch(text_under(with, {"ref"}), own_commit) && any_is_not(scope.column(&with, "ref"), {""}))
    throw NotCarried("checks out another commit");
  task.checkout.submodules = task.checkout.submodules || any_is_not(scope.column(&with, "submodules"), {"", "false"});
  task.checkout.lfs = task.checkout.lfs || any_is_not(scope.column(&with, "lfs"), {"", "false"});
  task.checkout.history = task.checkout.history || any_is_not(scope.column(&with, "fetch-depth"), {"", "1"}) ||
                          any_is_not(scope.column(&with, "fetch-tags"), {"", "false"});
  const Text folder = with.find("path") == nullptr ? Text() : scope.text(*with.find("path"));
  if (!folder.field()) throw NotCarried("has a `path` outside the workspace");
  if (task.source_folder && task.source_folder->field() != folder.field())
    throw NotCarried("is a second checkout, in another folder");
  task.source_folder = folder;
}

void carry_python(const Yaml& with, const WorkflowScope& scope, CarriedTask& task, CarriedStep& carried) {
  check_keys(with, {"python-version", "architecture", "cache", "cache-dependency-path", "allow-prereleases",
                    "check-latest", "token"});
  const Column versions = scope.column(&with, "python-version");
  if (!any_is_not(versions, {""})) throw NotCarried("names no `python-version`");
  if (any_is_not(scope.column(&with, "architecture"), {"", "x64", "arm64"}))
    throw NotCarried("installs a Python for another architecture");
  require_python(versions, task, carried);
}

// As seen from the job's folder.
std::string artifact_glob(std::string_view line, const WorkflowScope& scope) {
  const bool excludes = line.starts_with('!');
  Text path = scope.text({.kind = Yaml::Kind::scalar, .text = std::string(line.substr(excludes)), .quoted = true});
  const bool in_job_folder = path.literals[0].empty() && !path.empty() && path.variables[0].matrix_name.empty();
  if (in_job_folder) {
    path.literals.erase(path.literals.begin());
    path.variables.erase(path.variables.begin());
  }
  const auto field = path.field();
  if (!field || path.mentions("..") || (!in_job_folder && field->find_first_of("/~") == 0))
    throw NotCarried("uploads files from outside the workspace");
  const std::string inside = in_job_folder ? *field : "/source/" + field->substr(field->starts_with("./") ? 2 : 0);
  return (excludes ? "!$WEFT_JOB_DIR" : "$WEFT_JOB_DIR") + inside;
}

void carry_upload(const Yaml& with, const WorkflowScope& scope, std::vector<std::string>& globs) {
  for (const auto& line : split(text_under(with, {"path"}), '\n')) {
    if (!trim(line).empty()) globs.push_back(artifact_glob(trim(line), scope));
  }
}

}  // namespace

std::string action_of(const Yaml& step) {
  const std::string uses = text_under(step, {"uses"});
  return lower(uses.substr(0, uses.find('@')));
}

void carry_action(const Yaml& step, const WorkflowScope& scope, CarriedTask& task, CarriedStep& carried) {
  static const Yaml none;
  const Yaml& with = step.find("with") == nullptr ? none : *step.find("with");
  const std::string action = action_of(step);
  if (action == "actions/checkout") {
    carry_checkout(with, scope, task);
  } else if (action == "actions/setup-python") {
    carry_python(with, scope, task, carried);
  } else if (action == "actions/upload-artifact") {
    const bool after_failure = text_under(step, {"if"}).find("failure()") != std::string::npos;
    carry_upload(with, scope, after_failure ? task.keep : task.artifacts);
    if (!after_failure && any_is_not(scope.column(&with, "if-no-files-found"), {"", "warn", "ignore"}))
      throw NotCarried("fails where there are no files, and `artifacts` only warns; test for them here");
    carried.needless = after_failure ? "is in `keep`" : "is in `artifacts`";
  } else if (action == "actions/download-artifact") {
    throw NotCarried("is an action; a job finds the artifacts of those that it needs in $WEFT_INPUTS");
  } else if (action.starts_with("actions/cache") && with.find("fail-on-cache-miss") == nullptr) {
    carried.needless = "only saves time; see `cache`";
  } else {
    throw NotCarried("is an action");
  }
}

}  // namespace weft::client::init
