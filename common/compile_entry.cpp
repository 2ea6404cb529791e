#include "common/compile_entry.hpp"

#include <fmt/format.h>

#include "common/compile_protocol.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace weft {

std::string compile_entry_text(const std::string& name, std::string_view bytes, const std::string& sha256,
                               int64_t run) {
  return fmt::format("{} {} {}\n{}", sha256, run, name, bytes);
}

std::optional<CompileEntry> read_compile_entry(const fs::path& file, const std::string& name) {
  constexpr size_t kLongestHead = 256;
  std::string bytes = read_file(file, protocol::kMostCompileBytes + kLongestHead);
  const size_t line_end = bytes.find('\n');
  if (line_end > kLongestHead) return std::nullopt;
  const auto words = split(std::string_view(bytes).substr(0, line_end), ' ');
  bytes.erase(0, line_end + 1);
  if (words.size() != 3 || words[2] != name || words[0] != sha256_hex(bytes)) return std::nullopt;
  return CompileEntry{std::move(bytes), words[0], parse_integer(words[1]).value_or(0)};
}

}  // namespace weft
