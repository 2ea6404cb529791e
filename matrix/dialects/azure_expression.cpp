#include "matrix/dialects/azure_expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <vector>

#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/expressions/expression.hpp"
#include "matrix/expressions/value.hpp"

namespace weft::dialects::azure {
namespace {

using expressions::fold_case;
using expressions::is_truthy;
using Operands = std::vector<Json>;

// The right side takes the type of the left.
std::partial_ordering order_of(const Json& left, const Json& right) {
  if (left.is_boolean()) return left.get<bool>() <=> is_truthy(right);
  if (left.is_structured() || right.is_structured()) return std::partial_ordering::unordered;
  if (left.is_number()) return left.get<double>() <=> expressions::to_number(right);
  return fold_case(to_text(left)) <=> fold_case(to_text(right));
}

bool equals_any(const Operands& all) {
  return std::any_of(all.begin() + 1, all.end(),
                     [&](const Json& other) { return std::is_eq(order_of(all[0], other)); });
}

Json first_given(const Operands& all) {
  const auto found = std::ranges::find_if(all, [](const Json& value) { return !to_text(value).empty(); });
  return found == all.end() ? Json() : *found;
}

Json contains_value(const Operands& all) {
  return all[0].is_structured() &&
         std::ranges::any_of(all[0], [&](const Json& item) { return std::is_eq(order_of(all[1], item)); });
}

Json format_operands(const Operands& all) {
  Json context{{"a", Json::array()}};
  std::string call = "format(a[0]";
  for (size_t i = 0; i < all.size(); ++i) {
    context["a"].push_back(to_text(all[i]));
    if (i > 0) call += fmt::format(", a[{}]", i);
  }
  return expressions::Expression::parse(call + ")").evaluate(context);
}

Json join_operands(const Operands& all) {
  if (!all[1].is_array()) return to_text(all[1]);
  std::vector<std::string> parts;
  for (const auto& item : all[1]) parts.push_back(item.is_structured() ? "" : to_text(item));
  return join_bounded(parts, to_text(all[0]));
}

Json length_of(const Json& value) { return value.is_structured() ? value.size() : to_text(value).size(); }

std::string folded(const Json& value) { return fold_case(to_text(value)); }

struct AzureFunction {
  size_t least;
  Json (*call)(const Operands&);
};

const std::map<std::string, AzureFunction>& azure_functions() {
  using A = const Operands&;
  static const std::map<std::string, AzureFunction> functions{
      {"and", {2, [](A a) -> Json { return std::ranges::all_of(a, is_truthy); }}},
      {"or", {2, [](A a) -> Json { return std::ranges::any_of(a, is_truthy); }}},
      {"not", {1, [](A a) -> Json { return !is_truthy(a[0]); }}},
      {"xor", {2, [](A a) -> Json { return is_truthy(a[0]) != is_truthy(a[1]); }}},
      {"iif", {3, [](A a) -> Json { return is_truthy(a[0]) ? a[1] : a[2]; }}},
      {"eq", {2, [](A a) -> Json { return std::is_eq(order_of(a[0], a[1])); }}},
      {"ne", {2, [](A a) -> Json { return !std::is_eq(order_of(a[0], a[1])); }}},
      {"lt", {2, [](A a) -> Json { return std::is_lt(order_of(a[0], a[1])); }}},
      {"le", {2, [](A a) -> Json { return std::is_lteq(order_of(a[0], a[1])); }}},
      {"gt", {2, [](A a) -> Json { return std::is_gt(order_of(a[0], a[1])); }}},
      {"ge", {2, [](A a) -> Json { return std::is_gteq(order_of(a[0], a[1])); }}},
      {"in", {1, [](A a) -> Json { return equals_any(a); }}},
      {"notin", {1, [](A a) -> Json { return !equals_any(a); }}},
      {"contains", {2, [](A a) -> Json { return folded(a[0]).find(folded(a[1])) != std::string::npos; }}},
      {"startswith", {2, [](A a) -> Json { return folded(a[0]).starts_with(folded(a[1])); }}},
      {"endswith", {2, [](A a) -> Json { return folded(a[0]).ends_with(folded(a[1])); }}},
      {"lower", {1, [](A a) -> Json { return lower(to_text(a[0])); }}},
      {"upper", {1, [](A a) -> Json { return folded(a[0]); }}},
      {"trim", {1, [](A a) -> Json { return std::string(trim(to_text(a[0]))); }}},
      {"length", {1, [](A a) -> Json { return length_of(a[0]); }}},
      {"split", {2, [](A a) -> Json { return split_at(to_text(a[0]), to_text(a[1])); }}},
      {"replace", {3, [](A a) -> Json { return replace_all(to_text(a[0]), to_text(a[1]), to_text(a[2])); }}},
      {"converttojson", {1, [](A a) -> Json { return dump_json(a[0], 2); }}},
      {"coalesce", {1, first_given}},
      {"containsvalue", {2, contains_value}},
      {"format", {1, format_operands}},
      {"join", {2, join_operands}},
  };
  return functions;
}

/// Evaluates as it parses, since no function has an effect that a short circuit would have to avoid.
class AzureEvaluator {
 public:
  AzureEvaluator(std::string_view text, const Json& context) : rest_(text), context_(context) {}

  Json whole() {
    Json result = value(0);
    if (!trim(rest_).empty()) unexpected();
    return result;
  }

 private:
  [[noreturn]] void unexpected() const {
    throw InputError(trim(rest_).empty() ? "it ends too early" : "unexpected " + quote(trim(rest_)));
  }

  bool take(char c) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char c) {
    if (!take(c)) unexpected();
  }

  std::string word(std::string_view also) {
    size_t size = 0;
    while (size < rest_.size() && (std::isalnum(static_cast<unsigned char>(rest_[size])) != 0 ||
                                   also.find(rest_[size]) != std::string_view::npos)) {
      ++size;
    }
    if (size == 0) unexpected();
    std::string text(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return text;
  }

  Json text_literal() {
    std::string text;
    for (size_t end = rest_.find('\''); end != std::string_view::npos; end = rest_.find('\'')) {
      text += rest_.substr(0, end);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with('\'')) return text;
      text += '\'';
      rest_.remove_prefix(1);
    }
    throw InputError("a quote is not closed");
  }

  Json value(int depth) {
    if (depth > 50) throw InputError("it nests deeper than 50 levels");
    if (take('\'')) return text_literal();
    if (rest_.find_first_of("0123456789-.") == 0) {
      const std::string text = word("-.");
      const double number = expressions::parse_number(text);
      return std::isnan(number) ? Json(text) : expressions::number_json(number);
    }
    const std::string name = lower(word("_"));
    if (take('(')) return select(call(name, depth), depth);
    if (name == "true" || name == "false") return name == "true";
    const Json* named = expressions::find_member(context_, name);
    return named == nullptr ? select(Json(), depth) : select(*named, depth);
  }

  Json call(const std::string& name, int depth) {
    Operands operands;
    while (!take(')')) {
      if (!operands.empty()) expect(',');
      operands.push_back(value(depth + 1));
      size_ += size_of(operands.back());
      if (size_ > kMaxExpressionBytes) throw InputError("its values are too large");
    }
    const auto function = azure_functions().find(name);
    if (function == azure_functions().end()) throw InputError(fmt::format("weft has no function {}", quote(name)));
    if (operands.size() < function->second.least) {
      throw InputError(fmt::format("{} needs {}", name, counted(function->second.least, "argument")));
    }
    return function->second.call(operands);
  }

  // Applies `.name`, `[index]` and `.*`, after which they apply to each item.
  Json select(const Json& root, int depth) {
    std::vector<const Json*> found{&root};
    bool filtered = false;
    for (bool dot = take('.'); dot || take('['); dot = take('.')) {
      const bool every = take('*');
      Json key;
      if (!every) key = dot ? Json(word("_-")) : value(depth + 1);
      if (!dot) expect(']');
      std::vector<const Json*> next;
      for (const Json* parent : found) add_children(*parent, every ? nullptr : &key, next);
      found = std::move(next);
      filtered = filtered || every;
    }
    if (!filtered) return found.empty() ? Json() : *found[0];
    Json items = Json::array();
    for (const Json* item : found) items.push_back(*item);
    return items;
  }

  static void add_children(const Json& parent, const Json* key, std::vector<const Json*>& children) {
    if (!parent.is_structured()) return;
    if (key == nullptr) {
      for (const auto& child : parent) children.push_back(&child);
    } else if (parent.is_array()) {
      const double index = expressions::to_number(*key);
      if (index >= 0 && index < static_cast<double>(parent.size()))
        children.push_back(&parent[static_cast<size_t>(index)]);
    } else if (const Json* member = expressions::find_member(parent, to_text(*key))) {
      children.push_back(member);
    }
  }

  std::string_view rest_;
  const Json& context_;
  size_t size_ = 0;
};

}  // namespace

Json evaluate(std::string_view expression, const Json& context, const Place& place) {
  try {
    return AzureEvaluator(expression, context).whole();
  } catch (const InputError& error) {
    throw InputError(place, fmt::format("in the expression {}: {}", quote(trim(expression)), error.what()));
  }
}

std::string to_text(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  return expressions::to_text(value);
}

}  // namespace weft::dialects::azure
