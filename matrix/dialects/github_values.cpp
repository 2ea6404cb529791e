#include "matrix/dialects/github_values.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <limits>
#include <set>

#include "common/text.hpp"
#include "matrix/expressions/expression.hpp"
#include "matrix/expressions/value.hpp"

namespace weft::dialects::github {
namespace {

// The constant paths that the text reads and the context lacks.
std::string missing_values(const expressions::Template& text, const Json& context) {
  std::vector<std::string> missing;
  for (const auto& expression : text.expressions()) {
    for (const auto& reference : expression.references()) {
      const Json* value = &context;
      for (const auto& name : reference.path) {
        if (value != nullptr && !value->is_array()) value = expressions::find_member(*value, name);
      }
      const std::string path = display_text(join(reference.path, "."));
      if (value == nullptr && !has(missing, path)) missing.push_back(path);
    }
  }
  return join(missing, ", ");
}

Json evaluate_text(const std::string& typed, const Place& place, const Json& context, Reading& reading) {
  const auto text = expressions::Template::parse(typed, place);
  for (const auto& expression : text.expressions()) expression.check_contexts({"github", "inputs", "needs", "vars"});
  const std::string missing = missing_values(text, context);
  Json value;
  try {
    value = text.evaluate(context);
  } catch (const InputError&) {
    if (missing.empty()) throw;
    throw InputError(place, fmt::format("this needs {}, which only a run has; give it in the `context`", missing));
  }
  if (!missing.empty()) reading.warn(place, fmt::format("the `context` lacks {}, which reads as null", missing));
  reading.charge(size_of(value), place);
  return value;
}

Json evaluate_scalar(const Yaml& node, const Json& context, Reading& reading) {
  if (node.text.find("${{") != std::string::npos) return evaluate_text(node.text, node.place, context, reading);
  Json value = core_value(node);
  if (value.is_number() && expressions::to_text(value) != node.text) {
    reading.warn(node.place, fmt::format("GitHub reads {0} as the number {1}; write \"{0}\" to keep it", node.text,
                                         expressions::to_text(value)));
  }
  return value;
}

Json evaluate_list(const Yaml& node, const Json& context, Reading& reading) {
  Json list = Json::array();
  for (const auto& item : node.items) {
    Json value = evaluate(item, context, reading);
    if (item.is_scalar() && value.is_array()) {
      list.insert(list.end(), value.begin(), value.end());
    } else {
      list.push_back(std::move(value));
    }
  }
  return list;
}

Json evaluate_map(const Yaml& node, const Json& context, Reading& reading) {
  Json map = Json::object();
  std::set<std::string> names;
  const auto set = [&](const std::string& key, Json value, const Place& place) {
    if (!names.insert(expressions::fold_case(key)).second) {
      throw InputError(place,
                       fmt::format("{} is already defined, since GitHub's keys ignore case; keep one", quote(key)));
    }
    append_member(map, key, std::move(value));
  };
  for (const auto& entry : node.entries) {
    if (entry.key == "<<")
      reading.warn(entry.place, "GitHub does not merge `<<`, which stays a key; repeat the values");
    Json value = evaluate(entry.value, context, reading);
    if (entry.key == "${{ insert }}" && value.is_object()) {
      for (const auto& item : value.items()) set(item.key(), item.value(), entry.place);
    } else {
      set(expressions::to_text(evaluate_text(entry.key, entry.place, context, reading)), std::move(value), entry.place);
    }
  }
  return map;
}

Json input_default(const Yaml& input) {
  const Yaml* type = input.find("type");
  const Yaml* given = input.find("default");
  if (given == nullptr || given->text.find("${{") != std::string::npos) return nullptr;
  const bool typed = type != nullptr && (type->text == "boolean" || type->text == "number");
  return typed ? core_value(*given) : Json(expressions::to_text(core_value(*given)));
}

}  // namespace

Json core_value(const Yaml& node) {
  static const RE2 number(R"([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|0x[0-9a-fA-F]+|0o[0-7]+)");
  static const RE2 infinity(R"([-+]?\.(inf|Inf|INF))");
  using Limits = std::numeric_limits<double>;
  const std::string& text = node.text;
  if (node.is_null()) return nullptr;
  if (node.quoted) return text;
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  if (text == ".nan" || text == ".NaN" || text == ".NAN") return Limits::quiet_NaN();
  if (RE2::FullMatch(text, infinity)) return text[0] == '-' ? -Limits::infinity() : Limits::infinity();
  if (RE2::FullMatch(text, number)) return expressions::number_json(expressions::parse_number(text));
  return text;
}

Json context_of(const Yaml& workflow, const Source& source) {
  Json context = source.context;
  const Yaml* triggers = workflow.find("on");
  if (triggers == nullptr || (context.contains("inputs") && !context["inputs"].is_object())) return context;
  // Other events have no inputs, not even the defaults.
  const Json event = expressions::Expression::parse("github.event_name").evaluate(context);
  for (const char* name : {"workflow_call", "workflow_dispatch"}) {
    const Yaml* trigger = triggers->find(name);
    const Yaml* inputs = trigger == nullptr ? nullptr : trigger->find("inputs");
    const bool applies = event.is_null() || event == name || std::string_view(name) == "workflow_call";
    if (inputs == nullptr || !applies) continue;
    for (const auto& input : inputs->entries) {
      const Json value = input_default(input.value);
      if (!value.is_null() && expressions::find_member(context["inputs"], input.key) == nullptr) {
        context["inputs"][input.key] = value;
      }
    }
  }
  return context;
}

Json evaluate(const Yaml& node, const Json& context, Reading& reading) {
  if (node.is_list()) return evaluate_list(node, context, reading);
  return node.is_map() ? evaluate_map(node, context, reading) : evaluate_scalar(node, context, reading);
}

}  // namespace weft::dialects::github
