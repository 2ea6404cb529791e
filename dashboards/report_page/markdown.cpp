#include "dashboards/report_page/markdown.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "common/text.hpp"

namespace weft::markdown {
namespace {

constexpr size_t kLongestSpan = 160;
constexpr size_t kLongestProse = 1000;
constexpr size_t kLongestLine = 500;
constexpr size_t kLongestExcerpt = 2500;

std::string shortened(std::string_view bytes, size_t longest) {
  if (bytes.size() <= longest) return std::string(bytes);
  while (longest > 0 && (bytes[longest] & 0xC0) == 0x80) --longest;
  return std::string(bytes.substr(0, longest)) + "...";
}

// One line of text. Both providers obey these commands anywhere in a line.
std::string inert(std::string_view bytes, size_t longest) {
  static const RE2 kCommand(R"((?i)(##(?:vso)?)\[)");
  std::string text = display_text(shortened(bytes, longest));
  RE2::GlobalReplace(&text, kCommand, R"(\1 [)");
  return text;
}

// GitHub finds mentions, references and links after it has read escapes, so only code is safe from them.
std::string words_as_prose(std::string_view text) {
  static const RE2 kOrdinary(R"(\(?(?:[A-Za-z']+(?:-[A-Za-z]+)*|[0-9]+(?:\.[0-9]+)?[A-Za-z0-9%]{0,5})?[),.;:]{0,2})");
  std::vector<std::string> parts;
  std::vector<std::string> odd;
  const auto close_span = [&] {
    if (!odd.empty()) parts.push_back(code(join(odd, " ")));
    odd.clear();
  };
  for (std::string& word : split(text, ' ')) {
    const bool ordinary = RE2::FullMatch(word, kOrdinary);
    if (ordinary) close_span();
    (ordinary ? parts : odd).push_back(std::move(word));
  }
  close_span();
  return join(parts, " ");
}

std::string table_row(const std::vector<std::string>& cells, const std::vector<size_t>& columns) {
  std::string line = "|";
  for (const size_t column : columns) {
    std::string cell = column < cells.size() ? cells[column] : "";
    // A bar ends a cell even inside a code span.
    static const RE2 kBar(R"(\|)");
    RE2::GlobalReplace(&cell, kBar, R"(\\|)");
    line += " " + cell + " |";
  }
  return line + "\n";
}

}  // namespace

std::string code(std::string_view bytes) {
  const std::string text = inert(bytes, kLongestSpan);
  if (trim(text).empty()) return "`''`";
  if (text.find('`') == std::string::npos) return "`" + text + "`";
  std::string fence = "``";
  while (text.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0} {1} {0}", fence, text);
}

std::string prose(std::string_view bytes) {
  std::string line = shortened(bytes, kLongestProse);
  std::ranges::replace(line, '\n', ' ');
  std::string text;
  bool in_span = false;
  for (const std::string& piece : split(line, '`')) {
    const std::string part = in_span ? code(piece) : words_as_prose(piece);
    // Two fences that touch would read as one.
    if (text.ends_with('`') && part.starts_with('`')) text += ' ';
    text += part;
    in_span = !in_span;
  }
  return text;
}

std::string excerpt(std::string_view bytes) {
  std::string text;
  for (const std::string& line : split(shortened(trim(bytes), kLongestExcerpt), '\n')) {
    text += ">     " + inert(line, kLongestLine) + "\n";
  }
  return text;
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < rows.front().size(); ++column) {
    const auto is_filled = [&](const auto& row) { return column < row.size() && !row[column].empty(); };
    if (std::any_of(rows.begin() + 1, rows.end(), is_filled)) columns.push_back(column);
  }
  if (columns.empty()) return "";
  std::string text = table_row(rows.front(), columns) + "|";
  for (size_t column = 0; column < columns.size(); ++column) text += "---|";
  text += "\n";
  for (size_t row = 1; row < rows.size(); ++row) text += table_row(rows[row], columns);
  return text;
}

std::string folded(std::string_view summary, std::string_view body) {
  return fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n", summary, body);
}

}  // namespace weft::markdown
