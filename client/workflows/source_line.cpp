#include "client/workflows/source_line.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "common/text.hpp"

namespace weft::client::workflows {
namespace {

constexpr size_t kLongestSearched = 4096;

bool is_in_checkout(const std::string& file, const fs::path& checkout) {
  std::error_code absent;
  return !file.starts_with("..") && fs::is_regular_file(checkout / file, absent);
}

std::optional<std::string> file_in_checkout(std::string path, const fs::path& checkout) {
  // Windows takes no path that is not text.
  if (display_text(path) != path) return std::nullopt;
  std::ranges::replace(path, '\\', '/');
  std::error_code absent;
  if (std::string direct = fs::relative(path, checkout, absent).generic_string(); is_in_checkout(direct, checkout))
    return direct;

  std::vector<std::string> parts = split(fs::path(path).lexically_normal().generic_string(), '/');
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == ".."; });
  // Another folder's util.h is not the checkout's, so a name alone must be the whole path.
  const size_t fewest = parts.size() == 1 ? 1 : 2;
  for (; parts.size() >= fewest; parts.erase(parts.begin())) {
    if (std::string end = join(parts, "/"); is_in_checkout(end, checkout)) return end;
  }
  return std::nullopt;
}

}  // namespace

std::optional<SourceLine> find_source_line(std::string_view text, const fs::path& checkout) {
  static const RE2 kPlace(R"(([^\s:("'`]+)(?::|\(|", line )(\d{1,7})\b)", RE2::Latin1);
  text = text.substr(0, kLongestSearched);
  re2::StringPiece rest(text.data(), text.size());
  std::string path;
  for (int line = 0; RE2::FindAndConsume(&rest, kPlace, &path, &line);) {
    if (const auto file = file_in_checkout(path, checkout); file && line > 0) return SourceLine{*file, line};
  }
  return std::nullopt;
}

}  // namespace weft::client::workflows
