#include "runners/launcher/dependencies.hpp"

#include <algorithm>
#include <set>

#include "common/text.hpp"

namespace weft::launcher {
namespace {

// With the lines that a backslash joins to it.
std::string_view first_directive(std::string_view text) {
  size_t end = text.find('\n');
  while (end != std::string_view::npos && trim(text.substr(0, end)).ends_with('\\')) end = text.find('\n', end + 1);
  return text.substr(0, end);
}

// What is in quotes or angle brackets, and any word with a dot, which a macro may put in quotes.
void add_names(std::string_view directive, std::set<std::string_view>& names) {
  for (size_t at = 1; at < directive.size();) {
    const size_t word_end = std::min(directive.find_first_of(" \t\r\n\\(),<>\"=", at), directive.size());
    const std::string_view word = directive.substr(at, word_end - at);
    if (!word.empty() && (directive[at - 1] == '<' || directive[at - 1] == '"')) {
      names.insert(directive.substr(at, directive.find_first_of(">\"\n", at) - at));
    } else if (word.find('.') != std::string_view::npos) {
      names.insert(word);
    }
    at = word_end + 1;
  }
}

}  // namespace

Words parse_dependencies(std::string_view text) {
  Words files;
  std::set<std::string> seen;
  std::string word;
  bool past_targets = false;
  const auto end_word = [&] {
    if (past_targets && !word.empty() && seen.insert(word).second) files.push_back(word);
    word.clear();
  };
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const char next = at + 1 < text.size() ? text[at + 1] : '\n';
    if (c == '\\' && (next == '\n' || next == '\r')) {
      end_word();
      at += text.substr(at + 1).starts_with("\r\n") ? 2 : 1;
    } else if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      word += text[++at];
    } else if (c == ':' && !past_targets && (next == ' ' || next == '\n' || next == '\r')) {
      word.clear();
      past_targets = true;
    } else if (c == ' ' || c == '\t' || c == '\r' || c == '\n') {
      end_word();
      if (c == '\n') past_targets = false;
    } else {
      word += c;
    }
  }
  end_word();
  return files;
}

Words header_names(std::string_view source_text) {
  std::set<std::string_view> names;
  for (size_t at = 0; (at = source_text.find('#', at)) != std::string_view::npos;) {
    const std::string_view directive = first_directive(source_text.substr(at));
    at += directive.size();
    const std::string_view kind = trim(directive.substr(1));
    for (const char* start : {"include", "import", "if", "elif", "define"}) {
      if (kind.starts_with(start)) add_names(directive, names);
    }
  }
  return {names.begin(), names.end()};
}

bool has_assembler_include(std::string_view source_text) {
  constexpr std::string_view kInclude = ".include";
  for (size_t at = 0; (at = source_text.find(kInclude, at)) != std::string_view::npos;) {
    at += kInclude.size();
    const size_t next = source_text.find_first_not_of(" \t\\t", at);
    if (next != at && next != std::string_view::npos && source_text[next] == '"') return true;
  }
  // Macros often leave this one in a string of its own.
  return source_text.find(".incbin") != std::string_view::npos;
}

bool reads_the_clock(std::string_view source_text) {
  const auto names = [&](std::string_view macro) { return source_text.find(macro) != std::string_view::npos; };
  return names("__TIME__") || names("__DATE__") || names("__TIMESTAMP__");
}

}  // namespace weft::launcher
