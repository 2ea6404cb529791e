#pragma once

#include <optional>

#include "common/work.hpp"
#include "runners/launcher/compile_command.hpp"
#include "runners/launcher/scratch_file.hpp"

/// ccache keys a compile by the output of -E, which for nvcc is the device pass of one architecture. An edit to host
/// code or to another architecture's branch would get the old object. So weft has it hash every pass, and all they
/// read.
namespace weft::launcher {

struct NvccInputs {
  std::string obstacle;  ///< why there is no digest
  /// Of the flags, the files and each pass's text. It leaves out where headers are looked for, so that builds for two
  /// Pythons share.
  std::string digest;
  Words files;
};

/// `directives` expands no macro in the code, and takes a quarter of the time. A `_Pragma` can mislead it, so check
/// its answer with `has_all_of` before anything is stored.
enum class NvccScan { whole, directives };

/// Asks nvcc which files the compile reads.
NvccInputs read_nvcc_inputs(const std::string& nvcc, const CompileCommand& command, const PortablePaths& paths,
                            NvccScan scan);

/// Whether `files` names each file in the list that the compile itself wrote.
bool has_all_of(const Words& files, const fs::path& dependency_file);

/// The variables under which a command's own ccache gives no wrong object for nvcc; none for another command.
/// `digest_file` must last as long as the command.
Values guard_own_ccache(const Words& command, const CommandLine& line, std::optional<ScratchFile>& digest_file);

}  // namespace weft::launcher
