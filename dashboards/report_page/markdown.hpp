#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Users' bytes as GitHub's Markdown. They add no markup, link or mention, and are no command where a workflow prints
/// them. Each function shortens what is too long for a page. No line of a page may begin with users' text.
namespace weft::markdown {

/// A name or a value, as a code span.
std::string code(std::string_view bytes);

/// A sentence. Ordinary words stay as they are; any other, and what is between backticks, becomes a code span.
std::string prose(std::string_view bytes);

/// Lines of a log, as code in a quotation.
std::string excerpt(std::string_view bytes);

/// `rows` starts with the head. The cells are Markdown already. Columns that are empty below the head are left out.
std::string table(const std::vector<std::vector<std::string>>& rows);

/// Shows `summary`, which is weft's own text, and `body` on a click.
std::string folded(std::string_view summary, std::string_view body);

}  // namespace weft::markdown
