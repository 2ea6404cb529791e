#include "client/init/pipeline_variables.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "common/text.hpp"
#include "matrix/dialects/azure_expression.hpp"
#include "matrix/dialects/azure_template.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/expressions/expression.hpp"

namespace weft::client::init {

std::string exported_name(const std::string& name) { return variable_name("", name).substr(1); }

bool is_azures_own(const std::string& name) {
  static const RE2 own(
      R"(AGENT_\w+|SYSTEM_(?:ACCESS|COLLECTION|DEF|JOB|PHASE|PULL|STAGE|TEAM|TOTAL|WORK|ARTIFACTS)\w*|PIPELINE_WORKSPACE|)"
      R"(BUILD_(?:ARTIFACT|BINARIESD|BUILD|DEFINITION|QUEUED|REASON|REPOSITORY|REQUESTED|SOURCE[BSV]|STAGINGD)\w*)");
  return RE2::PartialMatch(name, R"((?i)^(build|agent|system|pipeline|common|resources)\.)") ||
         RE2::FullMatch(name, own);
}

dialects::Pieces cut_at_macros(const std::string& text) {
  static const RE2 macro(R"((?s)(.*?)\$\(([\w.-]+)\))", RE2::Latin1);
  dialects::Pieces pieces;
  re2::StringPiece rest(text);
  for (std::string before, name; RE2::Consume(&rest, macro, &before, &name);) {
    pieces.literals.push_back(before);
    pieces.expressions.push_back(name);
  }
  pieces.literals.emplace_back(rest.data(), rest.size());
  return pieces;
}

PipelineVariables::PipelineVariables(const std::vector<const Yaml*>& owners, const Values& leg) {
  for (const char* name : {"Build.SourcesDirectory", "Build.Repository.LocalPath", "System.DefaultWorkingDirectory"})
    set(name, kWorkspace);
  for (const char* name : {"Agent.TempDirectory", "Agent.BuildDirectory", "Pipeline.Workspace"})
    set(name, std::string(1, kJobFolder));
  set("Build.Reason", "PullRequest");
  const auto define = [&](const Values& variables) {
    for (const auto& [name, value] : variables) {
      set(name, value);
      if (!dialects::has(defined_, exported_name(name))) defined_.push_back(exported_name(name));
    }
  };
  for (const Yaml* owner : owners) define(dialects::azure::variables_of(*owner));
  Values own = leg;
  std::erase_if(own, [](const auto& value) { return value.first == "leg"; });
  define(own);
}

void PipelineVariables::set(const std::string& name, const std::string& value) { values_[exported_name(name)] = value; }

std::optional<std::string> PipelineVariables::value(const std::string& name, int depth) const {
  const auto found = values_.find(exported_name(name));
  if (found == values_.end() && is_azures_own(name)) throw NotCarried("reads Azure's own variable " + name);
  if (found == values_.end()) return std::nullopt;
  if (depth > 10) throw NotCarried(fmt::format("reads {}, which is defined by itself", name));
  if (trim(found->second).starts_with("$[")) throw NotCarried(fmt::format("reads {}, which only a run has", name));
  return with_macros(found->second, depth + 1);
}

std::string PipelineVariables::with_macros(const std::string& text, int depth) const {
  const dialects::Pieces pieces = cut_at_macros(text);
  std::string result = pieces.literals[0];
  for (size_t i = 0; i < pieces.expressions.size(); ++i) {
    result += value(pieces.expressions[i], depth).value_or("$(" + pieces.expressions[i] + ")") + pieces.literals[i + 1];
    if (result.size() > dialects::kMaxExpressionBytes) throw NotCarried("has variables that make too much text");
  }
  return result;
}

bool PipelineVariables::holds(std::string condition) const {
  static const RE2 read(R"((?i)\bvariables(?:\.([\w.-]+)|\[\s*'([^']+)'\s*\]|()))");
  if (trim(condition).empty()) return true;
  if (RE2::PartialMatch(condition, R"((?i)\b(stage)?dependencies\b)")) throw NotCarried("reads another job's outputs");
  RE2::GlobalReplace(&condition, R"((?i)\b(succeeded|succeededOrFailed|always)\([^()]*\))", "true");
  RE2::GlobalReplace(&condition, R"((?i)\b(failed|canceled)\([^()]*\))", "false");
  Json variables = Json::object();
  re2::StringPiece rest(condition);
  for (std::string dotted, indexed; RE2::FindAndConsume(&rest, read, &dotted, &indexed);) {
    const std::string name = dotted + indexed;
    if (name.empty()) throw NotCarried("reads a variable whose name is computed");
    variables[name] = value(name).value_or("");
  }
  try {
    return expressions::is_truthy(dialects::azure::evaluate(condition, {{"variables", variables}}, {}));
  } catch (const InputError& error) {
    throw NotCarried(fmt::format("has a condition that only Azure can evaluate: {}", error.what()));
  }
}

}  // namespace weft::client::init
