#pragma once

#include "common/files.hpp"
#include "runners/launcher/compile_command.hpp"

namespace weft::launcher {

/// What a compiler is, whatever its path and its files' times, which differ between runners.
struct CompilerParts {
  std::string version;  ///< empty where it is not gcc, clang or nvcc
  Words files;          ///< the driver and the programs that it runs, such as cc1plus, cicc and the host compiler
};

/// Asks the compiler, once in a job: the answer is kept in `memo_folder`.
CompilerParts compiler_parts(const fs::path& compiler, Driver driver, const CompileCommand& command,
                             const fs::path& memo_folder);

/// The same for whether this ccache is new enough to use remote storage alone.
bool ccache_will_do(const fs::path& ccache, const fs::path& memo_folder);

}  // namespace weft::launcher
