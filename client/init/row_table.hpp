#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/work.hpp"

namespace weft::client::init {

/// One text for each row of a task.
using Column = std::vector<std::string>;

bool is_constant(const Column& column);

/// A task's rows, and what was worked out for each of them, on their way into a `matrix`.
class RowTable {
 public:
  /// A value that a row lacks is empty.
  explicit RowTable(const std::vector<Values>& rows);

  size_t size() const { return size_; }
  /// The name under which the rows have the value for this variable, if it is exactly `column`.
  std::optional<std::string> find(const std::string& name, const Column& column) const;
  /// The name of a value that is `column`. A new one is `stem` and a number.
  std::string name_for(const std::string& stem, const Column& column);
  /// For a key of the spec: the text itself where all rows agree, else an expression.
  std::string field_for(const std::string& stem, const Column& column);

  /// Something was worked out from these very rows, so they cannot be left to another file.
  void pin() { pinned_ = true; }
  bool is_pinned() const { return pinned_; }

  /// `matrix:` for a task. The first values that tell the rows apart are the axes, and so name the jobs; the others are
  /// derived. Empty where there are no values.
  std::string yaml() const;

 private:
  struct Named {
    std::string name;
    Column values;
  };
  using Choice = std::vector<const Named*>;

  bool has(const std::string& name) const;
  size_t count_distinct(const Choice& choice) const;
  std::string cells(const Choice& choice, size_t row) const;
  std::string axes_yaml(const Choice& axes) const;
  std::string derive_yaml(const Choice& axes) const;

  std::vector<Named> columns_;
  size_t size_;
  bool pinned_ = false;
};

/// The expression that reads a value of the row.
std::string matrix_field(const std::string& name);
/// Text for a key of the spec, in which nothing is evaluated.
std::string literal_field(const std::string& text);

}  // namespace weft::client::init
