#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runners/launcher/desk_messages.hpp"

namespace weft::cache {

using launcher::Words;

/// What is known of the last time that a command ran. It says how much memory to keep for it, whether the
/// preprocessor may be skipped, and what has changed.
struct Note {
  int64_t memory = 0;
  double seconds = 0;

  // The rest is empty for a link, and for a compile that cannot be stored.
  std::string compiler_version;
  std::string compiler_digest;
  Words flags;
  Words files;  ///< the source first
  Words file_digests;
  /// Of the files that could take a header's place; see SourceFiles::rivals.
  std::string rivals;
  std::string clock_reader;   ///< a file that names the date or the time
  std::string inputs_digest;  ///< see launcher::Inputs
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, memory, seconds, compiler_version, compiler_digest, flags, files, file_digests,
                                   rivals, clock_reader, inputs_digest)

struct Miss {
  std::string reason;  ///< new, source, header, flag, compiler or evicted
  std::string detail;  ///< for a header, as the compiler spelt its path
};

/// Why a compile that was done before had to be done again.
Miss explain_miss(const std::optional<Note>& before, const Note& now);

}  // namespace weft::cache
