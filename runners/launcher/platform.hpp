#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "common/files.hpp"
#include "common/work.hpp"
#include "runners/launcher/command_line.hpp"

/// What the launcher needs of the system. It runs once for every compile, so it does without Asio and threads.
namespace weft::launcher {

struct Usage {
  int exit_code = 0;  ///< as a shell gives it: 128+N for a signal, 127 where there is no such program
  double seconds = 0;
  double cpu_seconds = 0;         ///< with the children that it waited for
  int64_t peak_memory_bytes = 0;  ///< of the largest among them
};

/// Runs the command on this process's own streams, with `variables` added, and passes on the signals that end a build.
/// `watch` is called with its process id every few milliseconds, and a last time when it has exited.
Usage run_command(const Words& command, const Values& variables = {}, const std::function<void(int)>& watch = {});

/// What a compiler says, untranslated and on either stream, when the link options ask it about itself.
std::string messages_of(const Words& command);

/// The same, or nothing where the command fails.
std::optional<std::string> messages_if_passes(const Words& command);

/// The CPU time of the children that a process has waited for, if it is named `program` and the system tells.
std::optional<double> finished_children_cpu(int process, std::string_view program);

/// Adds the bytes whole or not at all, whoever else is adding. Throws std::system_error.
void append_whole(const fs::path& file, std::string_view bytes);

/// Unlike that of any other launcher, also on another machine that shares the folder.
std::string unique_name();

}  // namespace weft::launcher
