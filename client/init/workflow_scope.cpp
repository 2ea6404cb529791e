#include "client/init/workflow_scope.hpp"

#include <re2/re2.h>

#include "client/init/workflow_values.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/expressions/expression.hpp"

namespace weft::client::init {

// What was worked out from today's rows would be wrong for others, even where it is the same in all of these.
void WorkflowScope::pin_if_read(const std::string& text) const {
  if (RE2::PartialMatch(text, R"((?i)\b(matrix|env)\b)")) table_.pin();
}

std::vector<Json> WorkflowScope::values(const Yaml& node) const {
  pin_if_read(dump_json(dialects::as_typed(node)));
  std::vector<Json> all;
  all.reserve(contexts_.size());
  for (const Json& context : contexts_) all.push_back(value_of(node, context));
  return all;
}

Column WorkflowScope::column(const Yaml* map, const std::string& key) const {
  const Yaml* node = map == nullptr ? nullptr : map->find(key);
  if (node == nullptr) return Column(contexts_.size());
  Column column;
  for (const Json& value : values(*node)) column.push_back(expressions::to_text(value));
  return column;
}

Text WorkflowScope::text_of_expression(const std::string& expression) const {
  std::string name;
  const bool is_one_value = RE2::FullMatch(expression, R"(matrix\.([\w.-]+))", &name);
  name = dialects::replace_all(name, ".", "-");
  // Whoever writes the matrix by hand then finds the steps ready.
  if (is_one_value && !contexts_[0].contains("matrix")) return row_text(name, {});
  Column column;
  column.reserve(contexts_.size());
  for (const Json& context : contexts_) column.push_back(expressions::to_text(value_of(expression, context)));
  if (const auto own = is_one_value ? table_.find(name, column) : std::nullopt) return row_text(*own, column);
  pin_if_read(expression);
  return text_for(column, "value", table_);
}

Text WorkflowScope::text(const Yaml& node) const {
  const dialects::Pieces pieces = dialects::cut_at_expressions(node.text);
  if (node.is_list() || node.is_map()) throw NotCarried("has a list or a map where text belongs");
  if (pieces.expressions.empty()) return plain_text(expressions::to_text(value_of(node, Json())));
  Text text = plain_text(pieces.literals[0]);
  for (size_t i = 0; i < pieces.expressions.size(); ++i)
    (text += text_of_expression(pieces.expressions[i])) += pieces.literals[i + 1];
  return text;
}

Column WorkflowScope::holds(const std::string& condition) const {
  pin_if_read(condition);
  Column column;
  column.reserve(contexts_.size());
  for (const Json& context : contexts_) column.emplace_back(condition_holds(condition, context) ? "true" : "false");
  return column;
}

void WorkflowScope::add_variable(const YamlEntry& entry, const WorkflowScope& before) {
  for (Json& context : contexts_) context["env"].erase(entry.key);
  for (size_t row = 0; row < contexts_.size() && before.contexts_[row].contains("matrix"); ++row)
    contexts_[row]["env"][entry.key] = expressions::to_text(value_of(entry.value, before.contexts_[row]));
}

void WorkflowScope::forget_variables_in(std::string_view text) {
  for (Json& context : contexts_) {
    const Json known = context["env"];
    for (const auto& variable : known.items()) {
      if (text.find(variable.key()) != std::string_view::npos) context["env"].erase(variable.key());
    }
  }
}

}  // namespace weft::client::init
