#pragma once

#include <string>
#include <vector>

#include "client/init/shell_text.hpp"
#include "common/yaml.hpp"

namespace weft::client::init {

/// What a job's or a step's expressions give in each row. All of it throws NotCarried.
class WorkflowScope {
 public:
  WorkflowScope(std::vector<Json> contexts, RowTable& table) : contexts_(std::move(contexts)), table_(table) {}

  std::vector<Json> values(const Yaml& node) const;
  /// Empty texts where the map lacks the key.
  Column column(const Yaml* map, const std::string& key) const;
  Text text(const Yaml& node) const;
  /// `true` or `false` for each row.
  Column holds(const std::string& condition) const;

  /// An entry of an `env`, which reads only what was set `before` that map.
  void add_variable(const YamlEntry& entry, const WorkflowScope& before);
  /// From here on, reading a variable that the text names is refused.
  void forget_variables_in(std::string_view text);

 private:
  Text text_of_expression(const std::string& expression) const;
  void pin_if_read(const std::string& text) const;

  std::vector<Json> contexts_;
  RowTable& table_;
};

}  // namespace weft::client::init
