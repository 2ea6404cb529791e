#pragma once

#include "runners/launcher/compile_command.hpp"

/// ccache keys a compile by the output of one -E. For nvcc that is the device pass of one architecture, and for no
/// compiler does it show a comment that silences a warning. So weft preprocesses, and gives ccache a digest.
namespace weft::launcher {

struct Inputs {
  std::string obstacle;  ///< why there is no digest
  /// It leaves out where headers are looked for, so that builds for two Pythons share.
  std::string digest;
  Words files;
};

/// For gcc and clang.
Inputs scan_inputs(const std::string& compiler, const CompileCommand& command, const PortablePaths& paths);

/// `directives` expands no macro in the code, and takes a quarter of the time. A `_Pragma` can mislead it, so check
/// its answer with `has_all_of` before anything is stored.
enum class NvccScan { whole, directives };

Inputs scan_nvcc_inputs(const std::string& nvcc, const CompileCommand& command, const PortablePaths& paths,
                        NvccScan how);

/// Whether `files` names each file in the list that the compile itself wrote.
bool has_all_of(const Words& files, const fs::path& dependency_file);

}  // namespace weft::launcher
