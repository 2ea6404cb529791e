#include "client/init/workflow_values.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "client/init/shell_text.hpp"
#include "common/text.hpp"
#include "matrix/dialects/github_values.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/expressions/expression.hpp"
#include "matrix/expressions/value.hpp"

namespace weft::client::init {
namespace {

// A row may lack a value, which is then null, as is all that is under a null.
bool is_known(const std::vector<std::string>& path, const Json& context) {
  const Json* value = expressions::find_member(context, path[0]);
  if (lower(path[0]) == "matrix") return value != nullptr;
  for (size_t i = 1; i < path.size() && value != nullptr && value->is_object(); ++i)
    value = expressions::find_member(*value, path[i]);
  // Of the others only parts are known, so none can be read whole.
  return value != nullptr && (!value->is_object() || lower(join(path, ".")) == "needs");
}

std::string with_status(const std::string& condition, bool succeeded) {
  std::vector<std::string> parts = dialects::split_at(condition, "'");
  // Every other part is inside quotes.
  for (size_t at = 0; at < parts.size(); at += 2) {
    RE2::GlobalReplace(&parts[at], R"((?i)\bsuccess\(\s*\))", succeeded ? "true" : "false");
    RE2::GlobalReplace(&parts[at], R"((?i)\balways\(\s*\))", "true");
    RE2::GlobalReplace(&parts[at], R"((?i)\b(failure|cancelled)\(\s*\))", "false");
  }
  return join(parts, "'");
}

}  // namespace

Json value_of(const std::string& expression, const Json& context) {
  try {
    const auto parsed = expressions::Expression::parse(expression);
    for (const auto& reference : parsed.references()) {
      if (!is_known(reference.path, context)) throw NotCarried("reads " + join(reference.path, "."));
    }
    return parsed.evaluate(context);
  } catch (const InputError&) {
    throw NotCarried(fmt::format("has {}, which only GitHub can evaluate", quote(expression)));  // hashFiles()
  }
}

Json value_of(const Yaml& node, const Json& context) {
  if (node.is_list() || node.is_map()) {
    Json value = node.is_list() ? Json::array() : Json::object();
    for (const auto& item : node.items) value.push_back(value_of(item, context));
    for (const auto& entry : node.entries) value[entry.key] = value_of(entry.value, context);
    return value;
  }
  if (node.text.find("${{") == std::string::npos) return dialects::github::core_value(node);
  const dialects::Pieces pieces = dialects::cut_at_expressions(node.text);
  if (pieces.is_one_expression()) return value_of(pieces.expressions[0], context);
  std::string text = pieces.literals[0];
  for (size_t i = 0; i < pieces.expressions.size(); ++i)
    text += expressions::to_text(value_of(pieces.expressions[i], context)) + pieces.literals[i + 1];
  return text;
}

bool asks_for_status(const std::string& condition) { return with_status(condition, true) != condition; }

bool condition_holds(const std::string& condition, Json context, bool succeeded) {
  if (!succeeded && !asks_for_status(condition)) return false;
  if (trim(condition).empty()) return true;
  const dialects::Pieces pieces = dialects::cut_at_expressions(trim(condition));
  // A newline after the braces is text too.
  if (!pieces.expressions.empty() && (!pieces.is_one_expression() || !condition.ends_with('}')))
    throw NotCarried("has text around the expression of its condition, which makes that always true");
  // Conditions ask what kind of ref it is. The pull request's number is in no script.
  Json& github = context["github"];
  if (github.contains("kind_of_ref")) github["ref"] = Json(github["kind_of_ref"]);
  const std::string& bare = pieces.expressions.empty() ? condition : pieces.expressions[0];
  return expressions::is_truthy(value_of(with_status(bare, succeeded), context));
}

}  // namespace weft::client::init
