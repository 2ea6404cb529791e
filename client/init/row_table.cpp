#include "client/init/row_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "client/init/starter.hpp"
#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/texts.hpp"

namespace weft::client::init {
namespace {

std::string value_yaml(const std::string& value) { return yaml_scalar(literal_field(value)); }

}  // namespace

bool is_constant(const Column& column) {
  return std::ranges::all_of(column, [&](const std::string& value) { return value == column[0]; });
}

std::string matrix_field(const std::string& name) {
  const bool is_word = name.find('.') == std::string::npos && name.find_first_of("0123456789") != 0;
  return "${{ matrix" + (is_word ? "." + name : "['" + name + "']") + " }}";
}

std::string literal_field(const std::string& text) { return dialects::replace_all(text, "${{", "${{ '${{' }}"); }

RowTable::RowTable(const std::vector<Values>& rows) : size_(rows.size()) {
  std::map<std::string, size_t> positions;
  for (size_t row = 0; row < size_; ++row) {
    for (const auto& [given, value] : rows[row]) {
      const auto [position, is_new] = positions.emplace(given, columns_.size());
      if (is_new) {
        std::string name = task_name(given);
        while (has(name) || dialects::has({"add", "exclude", "derive", "from", "include"}, name)) name += '_';
        if (name != given) pin();
        columns_.push_back({name, Column(size_)});
      }
      columns_[position->second].values[row] = value;
    }
  }
}

bool RowTable::has(const std::string& name) const {
  return std::ranges::any_of(
      columns_, [&](const Named& column) { return variable_name("", column.name) == variable_name("", name); });
}

std::optional<std::string> RowTable::find(const std::string& name, const Column& column) const {
  const auto found = std::ranges::find_if(columns_, [&](const Named& named) {
    return variable_name("", named.name) == variable_name("", name) && named.values == column;
  });
  return found == columns_.end() ? std::nullopt : std::optional(found->name);
}

std::string RowTable::name_for(const std::string& stem, const Column& column) {
  pin();
  const auto same = std::ranges::find(columns_, column, &Named::values);
  if (same != columns_.end()) return same->name;
  std::string name = stem;
  for (int number = 2; has(name); ++number) name = fmt::format("{}-{}", stem, number);
  columns_.push_back({name, column});
  return name;
}

std::string RowTable::field_for(const std::string& stem, const Column& column) {
  return is_constant(column) ? literal_field(column[0]) : matrix_field(name_for(stem, column));
}

std::string RowTable::cells(const Choice& choice, size_t row) const {
  std::vector<std::string> cells;
  cells.reserve(choice.size());
  for (const Named* column : choice) cells.push_back(column->name + ": " + value_yaml(column->values[row]));
  return "{" + join(cells, ", ") + "}";
}

size_t RowTable::count_distinct(const Choice& choice) const {
  std::set<std::string> seen;
  for (size_t row = 0; row < size_; ++row) seen.insert(cells(choice, row));
  return seen.size();
}

// As lists where the rows are their whole product.
std::string RowTable::axes_yaml(const Choice& axes) const {
  double product = 1;
  std::string lists;
  for (const Named* axis : axes) {
    std::vector<std::string> values;
    for (const auto& value : axis->values) {
      if (!dialects::has(values, value_yaml(value))) values.push_back(value_yaml(value));
    }
    product *= static_cast<double>(values.size());
    lists += fmt::format("      {}: [{}]\n", axis->name, join(values, ", "));
  }
  if (product == static_cast<double>(count_distinct(axes))) return lists;
  std::string text = "      add:\n";
  for (size_t row = 0; row < size_; ++row) text += fmt::format("        - {}\n", cells(axes, row));
  return text;
}

// Each value is set by the fewest axes that decide it.
std::string RowTable::derive_yaml(const Choice& axes) const {
  std::map<Choice, Choice> decided_by;
  for (const Named& column : columns_) {
    if (std::ranges::count(axes, &column) > 0) continue;
    Choice deciding = axes;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      Choice fewer = deciding;
      std::erase(fewer, *axis);
      Choice with_column = fewer;
      with_column.push_back(&column);
      if (count_distinct(with_column) == count_distinct(fewer)) deciding = fewer;
    }
    decided_by[deciding].push_back(&column);
  }
  std::string text;
  for (const auto& [deciding, columns] : decided_by) {
    std::set<std::string> seen;
    for (size_t row = 0; row < size_; ++row) {
      const std::string when = deciding.empty() ? "" : "when: " + cells(deciding, row) + ", ";
      if (seen.insert(when).second) text += fmt::format("        - {{{}set: {}}}\n", when, cells(columns, row));
    }
  }
  return text.empty() ? "" : "      derive:\n" + text;
}

std::string RowTable::yaml() const {
  if (columns_.empty()) return "";
  Choice axes;
  size_t distinct = 1;
  for (const Named& column : columns_) {
    axes.push_back(&column);
    const size_t before = std::exchange(distinct, count_distinct(axes));
    if (distinct == before) axes.pop_back();
  }
  return "    matrix:\n" + axes_yaml(axes) + derive_yaml(axes);
}

}  // namespace weft::client::init
