#pragma once

#include <optional>

#include "common/work.hpp"
#include "runners/launcher/command_line.hpp"
#include "runners/launcher/scratch_file.hpp"

namespace weft::launcher {

/// The variables under which a command's own ccache gives no wrong object for nvcc; none for another command.
/// `digest_file` must last as long as the command.
Values guard_own_ccache(const Words& command, const CommandLine& line, std::optional<ScratchFile>& digest_file);

}  // namespace weft::launcher
