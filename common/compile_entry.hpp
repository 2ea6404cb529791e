#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/files.hpp"

namespace weft {

/// A file of a compile store, the daemon's or a folder's: a line "SHA256 RUN NAME", and then the bytes.
struct CompileEntry {
  std::string bytes;
  std::string sha256;
  int64_t run = 0;  ///< that wrote it
};

std::string compile_entry_text(const std::string& name, std::string_view bytes, const std::string& sha256, int64_t run);

/// Nothing where it is damaged, or has another name. Throws InputError where it cannot be read.
std::optional<CompileEntry> read_compile_entry(const fs::path& file, const std::string& name);

/// What a file takes of the disk.
inline int64_t in_blocks(uintmax_t size) { return static_cast<int64_t>((size + 4095) / 4096 * 4096); }

}  // namespace weft
