#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "common/work.hpp"

/// Other programs that the client asks for help: git, a container engine, a shell and a browser. They are found on PATH
/// and get no shell.
namespace weft::client {

/// Its standard output; nothing if it is not installed or fails.
std::optional<std::string> program_output(const std::string& program, const std::vector<std::string>& arguments);

/// Gives the user a shell with those variables, in that folder, and returns its exit code.
int run_shell(const Values& variables, const fs::path& directory);

/// Starts BROWSER, or the desktop's own, and does not wait for it. False where there is none.
bool open_in_browser(const std::string& url);

}  // namespace weft::client
