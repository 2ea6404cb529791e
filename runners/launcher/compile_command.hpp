#pragma once

#include "runners/launcher/command_line.hpp"
#include "runners/launcher/portable_paths.hpp"

namespace weft::launcher {

/// A compile, with each option in the one spelling that every ccache understands.
struct CompileCommand {
  /// Why its result cannot be stored. The rest counts only where this is empty.
  std::string obstacle;

  Words options;  ///< all but those below
  std::string source;
  Words output_options;         ///< -o, and those that name the dependency file's target
  std::string dependency_file;  ///< empty where the command asks for none
  bool lists_system_headers = true;

  /// What decides the object besides the compiler and the files: an option with its value, or a variable.
  Words flags;
  Words search_folders;
  Words option_files;  ///< such as a plugin or a list for a sanitizer, which no dependency file lists
};

CompileCommand read_compile_command(const CommandLine& line, const PortablePaths& paths);

/// Whether one of CompileCommand::flags only says where headers are.
bool is_search_flag(std::string_view flag);

}  // namespace weft::launcher
