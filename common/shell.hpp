#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.hpp"

namespace weft {

/// Splits at white space, except inside quotes. A backslash is ordinary, for Windows paths. Throws InputError, naming
/// `what`, for a quote that is never closed.
std::vector<std::string> command_words(std::string_view line, std::string_view what, const Place& place = {});

/// What a task's `shell` makes of a script. The agent and agentless workers both run this, so they cannot differ.
struct ShellCall {
  struct File {
    std::string extension;
    std::string text;
  };

  /// The program's name in lower case, without its folder or extension.
  std::string program;
  /// With a `file`, the first {0} of each word stands for its path. Without, the last word is the script.
  std::vector<std::string> words;
  std::optional<File> file;
};

/// `shell` is empty or bash, sh, pwsh, powershell, cmd, python, or a command line. With `prefer_argument`, bash and sh
/// get a short script as an argument. Throws InputError for a quote that is never closed.
ShellCall shell_call(std::string_view shell, std::string_view script, bool prefer_argument);

/// The text as one word of a POSIX shell, quoted where it needs to be.
std::string shell_word(std::string_view text);

/// Lines of bash that run a script as shell_call says. `stem` is bash's text for the name of its file, without the
/// extension. `prefix` goes before the command.
std::string shell_lines(std::string_view shell, std::string_view script, const std::string& stem,
                        std::string_view prefix = "");

}  // namespace weft
