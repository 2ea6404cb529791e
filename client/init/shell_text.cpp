#include "client/init/shell_text.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "common/text.hpp"
#include "matrix/dialects/texts.hpp"

namespace weft::client::init {
namespace {

enum class Within { code, single_quotes, double_quotes, comment, document, literal_document };

/// Follows a script's quoting, far enough to say how a variable would be read at its end.
class Quoting {
 public:
  Within within() const { return open_.back(); }
  /// What the current line has so far. An escaped newline does not end one.
  const std::string& line() const { return line_; }

  void read(std::string_view text) {
    while (!text.empty()) {
      const std::string_view taken = text.substr(0, step(text));
      line_ += taken == "\\\n" ? "" : taken;
      if (taken == "\n") line_.clear();
      text.remove_prefix(taken.size());
    }
  }

 private:
  // Returns how many bytes it took.
  size_t step(std::string_view rest) {
    const char c = rest[0];
    if (within() == Within::document || within() == Within::literal_document) {
      if (c == '\n' && trim(line_) == delimiter_) open_.pop_back();
    } else if (within() == Within::single_quotes) {
      if (c == '\'') open_.pop_back();
    } else if (within() == Within::comment && c != '\n') {
      return 1;
    } else if (c == '\\') {
      return 2;
    } else if (rest.starts_with("$(")) {
      open_.push_back(Within::code);
      return 2;
    } else if (within() == Within::double_quotes) {
      if (c == '"') open_.pop_back();
    } else {
      return step_in_code(rest);
    }
    return 1;
  }

  size_t step_in_code(std::string_view rest) {
    const char c = rest[0];
    if (within() == Within::comment) open_.pop_back();
    if (rest.starts_with("<<<")) return 3;
    if (rest.starts_with("<<")) expect_document(rest.substr(rest.starts_with("<<-") ? 3 : 2));
    if (c == '\'') open_.push_back(Within::single_quotes);
    if (c == '"') open_.push_back(Within::double_quotes);
    if (c == '(') open_.push_back(Within::code);
    if (c == ')' && open_.size() > 1) open_.pop_back();
    if (c == '#' && (line_.empty() || line_.back() == ' ' || line_.back() == '\t')) open_.push_back(Within::comment);
    if (c == '\n' && coming_) open_.push_back(*std::exchange(coming_, std::nullopt));
    return 1;
  }

  void expect_document(std::string_view rest) {
    rest = trim(rest);
    std::string word(rest.substr(0, rest.find_first_of(" \t\n|;&<>)")));
    const bool quoted = std::erase_if(word, [](char c) { return c == '\'' || c == '"' || c == '\\'; }) > 0;
    // A digit follows the << of arithmetic.
    if (word.empty() || std::isdigit(static_cast<unsigned char>(word[0])) != 0) return;
    delimiter_ = word;
    coming_ = quoted ? Within::literal_document : Within::document;
  }

  std::vector<Within> open_{Within::code};
  std::string line_;
  std::string delimiter_;
  std::optional<Within> coming_;
};

// Unquoted, a variable is like pasted text only among a command's arguments, and only for plain words.
bool was_code_unquoted(const std::string& value, const std::string& line) {
  static const RE2 word(R"([\w.,+:/@%=-]+)");
  static const RE2 words(R"([\w.,+:/@%= -]*)");
  static const RE2 keyword("if|then|elif|else|fi|for|while|until|do|done|case|esac|in|time|function|select|coproc");
  static const RE2 command_start(R"((^|[;&|({!`]|\b(if|then|elif|else|while|until|do|time))\s*(\w+=\S*\s+)*[\w]*$)");
  static const RE2 one_word_only(R"(\[\[|\(\(|\bcase\b|[<>]\s*\S*$|(^|\s)\w+=\S*$)");
  const bool is_word = RE2::FullMatch(value, word);
  if (RE2::PartialMatch(line, command_start))
    return !is_word || value.find('=') != std::string::npos || RE2::FullMatch(value, keyword);
  // Inside [[ ]] an operator is syntax.
  if (line.find("[[") != std::string::npos && value.find_first_of("-=") == 0) return true;
  return !is_word && (!RE2::FullMatch(value, words) || RE2::PartialMatch(line, one_word_only));
}

bool was_code(const std::string& value, const Quoting& quoting, std::string_view after) {
  static const RE2 inside_expansion(R"((\\|\$\w*|\$\{[^}]*)$)");
  const auto has = [&](std::string_view marks) { return value.find_first_of(marks) != std::string::npos; };
  if (RE2::PartialMatch(quoting.line(), inside_expansion)) return true;
  switch (quoting.within()) {
    case Within::code: return after.find_first_of("=<>(") == 0 || was_code_unquoted(value, quoting.line());
    case Within::single_quotes: return has("'");
    case Within::double_quotes: return has("\"`$\\");
    case Within::document: return has("`$\\\n");
    case Within::comment: return has("\n");
    case Within::literal_document: break;
  }
  return true;
}

}  // namespace

Text& Text::operator+=(std::string_view text) {
  for (const char c : text) {
    if (c == kJobFolder) {
      variables.push_back({"WEFT_JOB_DIR"});
      literals.emplace_back();
    } else {
      literals.back() += c;
    }
  }
  return *this;
}

Text& Text::operator+=(const Text& more) {
  literals.back() += more.literals[0];
  literals.insert(literals.end(), more.literals.begin() + 1, more.literals.end());
  variables.insert(variables.end(), more.variables.begin(), more.variables.end());
  return *this;
}

bool Text::mentions(std::string_view part) const {
  return std::ranges::any_of(literals, [&](const std::string& text) { return text.find(part) != std::string::npos; });
}

std::optional<std::string> Text::field() const {
  std::string text = literal_field(literals[0]);
  for (size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].values.empty()) return std::nullopt;
    text += matrix_field(variables[i].matrix_name) + literal_field(literals[i + 1]);
  }
  return text;
}

Text plain_text(std::string_view text) { return Text() += text; }

Text row_text(const std::string& name, Column values) {
  return {{"", ""}, {{variable_name("MATRIX", name), name, std::move(values)}}};
}

Text text_for(const Column& column, const std::string& stem, RowTable& table) {
  std::vector<Column> parts(std::ranges::count(column[0], kJobFolder) + 1);
  for (const std::string& value : column) {
    const std::vector<std::string> cut = dialects::split_at(value, std::string(1, kJobFolder));
    if (cut.size() != parts.size()) throw NotCarried("names the workspace in only some rows");
    for (size_t i = 0; i < cut.size(); ++i) parts[i].push_back(cut[i]);
  }
  Text text;
  for (const Column& part : parts) {
    if (&part != parts.data()) text += std::string(1, kJobFolder);
    text += is_constant(part) ? plain_text(part[0]) : row_text(table.name_for(stem, part), part);
  }
  return text;
}

Script with_variables(const Text& script) {
  Script result;
  Quoting quoting;
  for (size_t i = 0; i < script.variables.size(); ++i) {
    const Variable& variable = script.variables[i];
    quoting.read(script.literals[i]);
    for (const auto& value : variable.values.empty() ? Column{variable.name} : variable.values) {
      if (was_code(value, quoting, script.literals[i + 1])) result.pasted_code = value;
    }
    const std::string use = "${" + variable.name + "}";
    result.text += script.literals[i] + (quoting.within() == Within::single_quotes ? "'\"" + use + "\"'" : use);
    quoting.read(use);
  }
  result.text += script.literals.back();
  return result;
}

}  // namespace weft::client::init
