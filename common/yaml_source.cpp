#include "common/yaml_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"

namespace weft {
namespace {

constexpr size_t kMaxYamlBytes = 8 << 20;
// Brackets in scripts and comments are counted too, so this is far above the real limit.
constexpr int kMaxOpenBrackets = 5000;

size_t closing_quote(std::string_view scalar) {
  for (size_t at = 1; at < scalar.size(); ++at) {
    if (scalar[0] == '"' ? scalar[at] == '\\' : scalar.substr(at, 2) == "''") {
      ++at;
    } else if (scalar[at] == scalar[0]) {
      return at;
    }
  }
  return std::string_view::npos;
}

size_t unquoted_expression(std::string_view line) {
  bool in_flow = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at, 3) == "${{") {
      if (in_flow) return at;
      at += 2;
    } else if (line[at] == '"' || line[at] == '\'') {
      at += std::min(closing_quote(line.substr(at)), line.size());
    } else if (line[at] == '[' || line[at] == '{') {
      in_flow = true;
    }
  }
  return std::string_view::npos;
}

}  // namespace

YamlSource::YamlSource(std::string_view bytes, std::string file) : file_(std::move(file)) {
  if (bytes.size() > kMaxYamlBytes) throw InputError({file_}, "the file is larger than 8 MiB; split it");
  text_ = decode_text_file(bytes);
  // Old DOS editors end a file with Ctrl-Z.
  if (text_.ends_with('\x1A')) text_.pop_back();
  if (!text_.ends_with('\n')) text_ += '\n';
  int line = 1;
  int open = 0;
  // yaml-cpp holds all of a bracketed collection before it gives the first value, so those are counted here.
  size_t values = 0;
  char previous = 0;
  for (const char c : text_) {
    line += c == '\n' ? 1 : 0;
    if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' && c != '\f' && c != '\x1B') {
      throw InputError({file_, line}, fmt::format("the control character {} cannot be in YAML; is this a text file?",
                                                  quote(std::string_view(&c, 1))));
    }
    if ((c == ']' || c == '}') && open > 0) --open;
    const bool opens = c == '[' || c == '{';
    if (opens) ++open;
    if (open > kMaxOpenBrackets) {
      throw InputError({file_, line}, fmt::format("the file nests deeper than {} levels; flatten it", kMaxYamlDepth));
    }
    const bool makes_pair = open > 0 && (previous == ':' || previous == '?') && (c == ' ' || c == '\t' || c == '\n');
    if (opens || c == ',' || makes_pair) ++values;
    previous = c;
    if (values > kMaxYamlValues) {
      throw InputError({file_, line}, fmt::format("the file has more than {} values; split it", kMaxYamlValues));
    }
  }
}

Place YamlSource::place(int offset, int line, int column) const {
  if (offset >= column && column > 0 && column < 400 && static_cast<size_t>(offset) <= text_.size()) {
    const char* end = text_.data() + offset;
    for (const char* at = end - column; at < end; ++at) column -= (*at & 0xC0) == 0x80 ? 1 : 0;
  }
  return {file_, line + 1, column + 1};
}

std::string_view YamlSource::content(size_t offset) const {
  std::string_view rest = std::string_view(text_).substr(std::min(offset, text_.size()));
  while (!rest.empty() && (rest[0] == '&' || rest[0] == '!')) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\n", rest.find_first_of(" \t\n"))));
  }
  return rest;
}

bool YamlSource::has_bare_tag(size_t offset) const {
  std::string_view rest = std::string_view(text_).substr(std::min(offset, text_.size()));
  if (rest.starts_with('&')) rest = trim(rest.substr(rest.find_first_of(" \t\n")));
  return rest.starts_with('!') && trim(rest.substr(1, 1)).empty();
}

std::string YamlSource::null_as_typed(size_t offset, bool is_key) const {
  const std::string_view rest = content(offset).substr(0, 80);
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n,]}:"));
  if (word != "~" && word != "null" && word != "Null" && word != "NULL") return "";
  // An empty value is marked at the token after it, which may be a key called null.
  return !is_key && trim(rest.substr(word.size())).starts_with(':') ? "" : std::string(word);
}

void YamlSource::check_quote(size_t offset, const Place& place, int parent_column) const {
  std::string_view scalar = content(offset);
  if (!scalar.starts_with('"') && !scalar.starts_with('\'')) return;
  const size_t end = closing_quote(scalar);
  bool unclosed = end == std::string_view::npos;
  scalar = scalar.substr(0, end);
  for (size_t at = scalar.find('\n'); !unclosed && at != std::string_view::npos; at = scalar.find('\n', at + 1)) {
    const std::string_view line = scalar.substr(at + 1, scalar.find('\n', at + 1) - at - 1);
    const bool is_entry =
        line.find(": ") != std::string_view::npos || line.ends_with(':') || trim(line).starts_with("- ");
    unclosed = is_entry && static_cast<int>(line.find_first_not_of(' ')) < parent_column;
  }
  if (unclosed) throw InputError(place, fmt::format("the quote that opens here is not closed; add the {}", scalar[0]));
}

InputError YamlSource::syntax_error(size_t offset, Place place, const std::string& message) const {
  offset = std::min(offset, text_.size() - 1);
  const size_t start = offset == 0 ? 0 : text_.rfind('\n', offset - 1) + 1;
  const std::string_view line = std::string_view(text_).substr(start, text_.find('\n', offset) - start);
  if (const size_t at = unquoted_expression(line); at != std::string_view::npos) {
    place.column = static_cast<int>(at) + 1;
    return {place, std::string(kUnquotedExpression)};
  }
  std::string fix = "check the indentation and the quotes here and on the line above";
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    fix = "indent with spaces, not tabs";
  } else if (line.starts_with("```")) {
    fix = "remove the Markdown fence around the file";
  } else if (const size_t space = text_.rfind("\xC2\xA0", start + line.size()); space != std::string::npos) {
    fix = fmt::format("line {} has a no-break space, which is no space to YAML; retype it",
                      std::ranges::count(std::string_view(text_).substr(0, space), '\n') + 1);
  } else if (message.find("flow") != std::string::npos) {
    fix = "a [ or { is not closed, or a value inside it needs quotes";
  } else if (message == "illegal map value") {
    fix = "put a value that holds `: ` in quotes, and check the indentation";
  } else if (message.find("escape") != std::string::npos) {
    fix = "use single quotes, in which a backslash is an ordinary character";
  } else if (message.find("anchor") != std::string::npos || message.find("alias") != std::string::npos) {
    fix = "define the &anchor earlier, or put a value that starts with * or & in quotes";
  }
  return {std::move(place), fmt::format("not valid YAML ({}); {}", display_text(message), fix)};
}

}  // namespace weft
