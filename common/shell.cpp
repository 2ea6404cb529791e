#include "common/shell.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "common/error.hpp"
#include "common/files.hpp"
#include "common/text.hpp"

namespace weft {
namespace {

/// A longer script goes into a file: one argument is limited to 128 KiB on Linux.
constexpr size_t kLongestInlineScript = 32 << 10;

ShellCall::File script_for(const std::string& program, std::string_view script) {
  if (program == "pwsh" || program == "powershell") {
    // Windows PowerShell takes a file with no BOM for the local code page.
    return {".ps1", "\xEF\xBB\xBF$ErrorActionPreference = 'Stop'\n" + std::string(script) +
                        "\nif (Test-Path variable:LASTEXITCODE) { exit $LASTEXITCODE }\n"};
  }
  if (program == "cmd") {
    // Not every cmd passes on the code of a script that merely ends.
    return {".cmd", "@echo off\r\n" + join(split(script, '\n'), "\r\n") + "\r\nexit %errorlevel%\r\n"};
  }
  return {program.starts_with("python") ? ".py" : ".sh", std::string(script)};
}

std::vector<std::string> usual_options(const std::string& program) {
  if (program == "bash") return {"-eo", "pipefail"};
  if (program == "sh") return {"-e"};
  if (program == "cmd") return {"/D", "/E:ON", "/V:OFF", "/C", "call"};
  if (program == "pwsh" || program == "powershell") {
    return {"-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"};
  }
  return {};
}

// Either slash ends a folder, since the daemon writes the calls of Windows runners too.
std::string program_named(const std::string& path) {
  return lower(fs::path(path.substr(path.find_last_of("/\\") + 1)).stem().string());
}

// `path` is bash's word for the script's file.
std::string bash_word(const ShellCall& call, const std::string& word, const std::string& path) {
  const bool is_cmd = call.program == "cmd";
  if (const size_t at = word.find("{0}"); call.file && at != std::string::npos) {
    return shell_word(word.substr(0, at)) + (is_cmd ? "\"$(cygpath -w " + path + ")\"" : path) +
           shell_word(word.substr(at + 3));
  }
  // Git's bash takes a word with one slash for a path, and one with a colon for a list. These two are cmd's defaults.
  if (is_cmd && (word == "/E:ON" || word == "/V:OFF")) return "";
  return shell_word(is_cmd && word.size() == 2 && word[0] == '/' ? "/" + word : word);
}

}  // namespace

std::vector<std::string> command_words(std::string_view line, std::string_view what, const Place& place) {
  std::vector<std::string> words;
  char open_quote = 0;
  bool in_word = false;
  for (const char letter : line) {
    if (open_quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (letter == '"' || letter == '\'')) {
      open_quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (open_quote != 0)
    throw InputError(place, std::string(what) + " " + quote(line) + " has a quote that is never closed");
  return words;
}

ShellCall shell_call(std::string_view shell, std::string_view script, bool prefer_argument) {
  std::vector<std::string> words = command_words(shell, "the shell");
  if (words.empty()) words = {"bash"};
  const std::string program = program_named(words[0]);
  bool as_argument = words.back() == "-c";
  if (words.size() == 1) {
    for (auto& option : usual_options(program)) words.push_back(std::move(option));
    const bool fits = script.size() <= kLongestInlineScript && script.find('\0') == std::string_view::npos;
    as_argument = prefer_argument && fits && (program == "bash" || program == "sh");
    if (as_argument) words.insert(words.end(), {"-c", "--"});
  }
  if (as_argument) {
    words.emplace_back(script);
    return {program, std::move(words)};
  }
  const auto names_file = [](const std::string& word) { return word.find("{0}") != std::string::npos; };
  if (std::ranges::none_of(words, names_file)) words.emplace_back("{0}");
  return {program, std::move(words), script_for(program, script)};
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("-_./:=,@+").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + join(split(text, '\''), R"('\'')") + "'";
}

std::string shell_lines(std::string_view shell, std::string_view script, const std::string& stem,
                        std::string_view prefix) {
  const ShellCall call = shell_call(shell, script, true);
  const std::string path = call.file ? '"' + stem + call.file->extension + '"' : "";
  std::string lines = call.file ? "printf %s " + shell_word(call.file->text) + " > " + path + '\n' : "";
  lines += prefix;
  // Debian and macOS have only python3.
  lines +=
      call.words[0] == "python" ? "\"$(command -v python || echo python3)\"" : bash_word(call, call.words[0], path);
  for (size_t at = 1; at < call.words.size(); ++at) lines += " " + bash_word(call, call.words[at], path);
  return lines + " < /dev/null 2>&1\n";
}

}  // namespace weft
