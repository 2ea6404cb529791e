#include "runners/supervisor/program.hpp"

#include <algorithm>
#include <array>

#include "common/search_path.hpp"
#include "common/shell.hpp"
#include "common/text.hpp"

namespace weft::supervisor {
namespace {

/// Shorter values, such as "true", are too likely to turn up in ordinary output.
constexpr size_t kShortestGuessedSecret = 8;
#ifdef _WIN32
/// Bash for Windows reads its command line by rules of its own, which lose backslashes.
constexpr bool kScriptsFitInArguments = false;
#else
constexpr bool kScriptsFitInArguments = true;
#endif

bool named_like_a_secret(std::string_view name) {
  static constexpr std::array kEndings{"_token",   "_secret",      "_password",   "_accesstoken",
                                       "_api_key", "_private_key", "_secret_key", "_secret_access_key"};
  const std::string folded = '_' + lower(name);
  return std::ranges::any_of(kEndings, [&](const char* ending) { return folded.ends_with(ending); });
}

}  // namespace

Values job_environment(const std::vector<std::string>& removed) {
  Values variables = own_environment();
  std::erase_if(variables, [&](const auto& variable) {
    const std::string& name = variable.first;
    return (name.starts_with("WEFT_") && named_like_a_secret(name)) || std::ranges::count(removed, name) > 0;
  });
  return variables;
}

std::vector<std::string> secret_values(const Values& environment, const std::vector<std::string>& named) {
  std::vector<std::string> values;
  for (const auto& [name, value] : environment) {
    const bool guessed = value.size() >= kShortestGuessedSecret && named_like_a_secret(name);
    if (guessed || std::ranges::count(named, name) > 0) values.push_back(value);
  }
  return values;
}

std::vector<std::string> shell_arguments(std::string_view shell, std::string_view script, const fs::path& file_stem) {
  auto [program, words, file] = shell_call(shell, script, kScriptsFitInArguments);
  // Debian and macOS have only python3.
  if (words[0] == "python" && !find_on_path("python") && find_on_path("python3")) words[0] = "python3";
  if (!file) return words;
  const std::string path = fs::absolute(file_stem).make_preferred().string() + file->extension;
  write_file(path, file->text);
  for (auto& word : words) {
    if (const size_t at = word.find("{0}"); at != std::string::npos) word.replace(at, 3, path);
  }
  return words;
}

}  // namespace weft::supervisor
