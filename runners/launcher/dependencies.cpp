#include "runners/launcher/dependencies.hpp"

#include <set>

namespace weft::launcher {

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

bool has_assembler_include(std::string_view source_text) {
  const auto has = [&](std::string_view directive) {
    for (size_t at = 0; (at = source_text.find(directive, at)) != std::string_view::npos;) {
      at += directive.size();
      const size_t next = source_text.find_first_not_of(" \t\\t", at);
      if (next != at && next != std::string_view::npos && source_text[next] == '"') return true;
    }
    return false;
  };
  return has(".include") || has(".incbin");
}

bool reads_the_clock(std::string_view source_text) {
  const auto names = [&](std::string_view macro) { return source_text.find(macro) != std::string_view::npos; };
  return names("__TIME__") || names("__DATE__") || names("__TIMESTAMP__");
}

}  // namespace weft::launcher
