#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "client/init/row_table.hpp"

/// Another CI pastes values into a script's text. A job reads them from variables.
namespace weft::client::init {

/// A step or a setting needs the other CI. The message says why, after "it".
class NotCarried : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// In a value, this stands for the job's own folder, which only a run knows.
constexpr char kJobFolder = '\x01';
/// The job's copy of the source.
constexpr const char* kWorkspace = "\x01/source";

struct Variable {
  std::string name;
  std::string matrix_name;  ///< empty for the job's folder
  Column values;            ///< empty where they are not known
};

/// Text in which some parts differ from job to job. There is one more literal than there are variables.
struct Text {
  std::vector<std::string> literals{""};
  std::vector<Variable> variables;

  /// Adds the text, with the job's folder for each kJobFolder.
  Text& operator+=(std::string_view text);
  Text& operator+=(const Text& more);
  bool empty() const { return variables.empty() && literals[0].empty(); }
  /// Whether a literal has this in it.
  bool mentions(std::string_view part) const;
  /// For a key of the spec. Nothing where it has the job's folder, or a value that is not known.
  std::optional<std::string> field() const;
};

Text plain_text(std::string_view text);
/// A value of the task's rows.
Text row_text(const std::string& name, Column values);
/// Text that is `column` in each row. What differs becomes a value of the table, named after `stem`. Throws NotCarried.
Text text_for(const Column& column, const std::string& stem, RowTable& table);

/// A script for a POSIX shell.
struct Script {
  std::string text;  ///< with a `${NAME}` for each variable
  /// A value that the shell read as code when it was pasted in, so that `text` does not mean the same.
  std::optional<std::string> pasted_code;
};

Script with_variables(const Text& script);

}  // namespace weft::client::init
