#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "common/edge.hpp"

namespace weft::launcher {

using Words = std::vector<std::string>;

/// How a program wants options for the linker.
enum class Driver { gnu, nvcc, linker, msvc };

/// A compiler's or linker's command, taken apart.
struct CommandLine {
  Words programs;   ///< the compiler, after any launchers such as ccache
  Words arguments;  ///< with response files read in
  Driver driver = Driver::gnu;
  bool had_response_file = false;

  EdgeKind kind = EdgeKind::other;
  std::string output;  ///< empty where it makes nothing, as with --version
  std::string source;
  bool lto = false;
};

CommandLine read_command_line(const Words& command);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
/// In lower case, without its folder and ".exe".
std::string program_name(const std::string& path);
/// Whether the next word is this option's value.
bool takes_a_word(std::string_view option);

/// The values of an option of nvcc, which takes one as the next word or after '=', under a short or a long name.
Words nvcc_values(const CommandLine& line, std::initializer_list<std::string_view> names);

/// Splits a response file as GCC does, or as MSVC does, where a backslash is part of a path.
Words split_response_file(std::string_view text, bool backslash_escapes = true);
std::string join_response_file(const Words& words, Driver driver);

}  // namespace weft::launcher
