#pragma once

#include <optional>

#include "common/files.hpp"
#include "runners/launcher/command_line.hpp"

/// A job with `cache` has a folder first on its PATH, with a script for each compiler that runs it through weft.
namespace weft::launcher {

constexpr const char* kStandInFolder = "weft-compilers";

/// gcc, clang++-19, aarch64-linux-gnu-g++ and the like.
bool is_c_compiler_name(std::string_view name);

/// The script that stands in for `program`.
std::string stand_in_script(const fs::path& weft, const fs::path& program);
std::string shell_quoted(const std::string& text);

/// The command with the real programs in place of its stand-ins, and without a second `weft launch`.
Words without_stand_ins(Words command);

/// The first program of that name in these folders that is neither a stand-in nor ccache under another name.
std::optional<fs::path> find_real_program(const std::string& name, const std::string& path_list);

std::string path_without_stand_ins();

}  // namespace weft::launcher
