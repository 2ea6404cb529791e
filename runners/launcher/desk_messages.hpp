#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "runners/launcher/command_line.hpp"

/// What `weft launch` and its job's compile desk (runners/cache) say to each other, on one connection:
///
///   Request ->  <- Terms, once the command may start;   Result ->  <- Verdict, and so on while that says `again`
///
/// The connection's end frees the command's core and its claim.
namespace weft::launcher {

/// Names a folder of the job's own, which holds kDeskFile.
constexpr const char* kDeskVariable = "WEFT_COMPILES";
constexpr const char* kDeskFile = "desk";

struct DeskAddress {
  int port = 0;
  std::string token;
  std::string session_folder;
  std::string source_folder;
  std::string recipe_hook_folder;
};

struct Request {
  std::string token;
  int64_t process = 0;
  std::string directory;
  std::string base_folder;
  /// These three are the same wherever the job's folders are. `source` is empty for a plain link.
  std::string place;
  std::string output;
  std::string source;
  Words flags;

  std::string obstacle;  ///< why its result cannot be stored; then the rest is empty
  bool lacks_ccache = false;
  Words search_folders;
  std::string compiler_version;
  Words compiler_files;
};

struct Terms {
  bool nested = false;  ///< part of a command that was admitted, so it just runs
  std::string url;      ///< for ccache
  std::string compiler_digest;
  std::string inputs_digest;  ///< where the one of last time still holds
};

struct Result {
  int exit_code = 0;
  double seconds = 0;
  int64_t peak_memory_bytes = 0;
  std::string obstacle;
  Words files;  ///< those that it read; may be empty where they are as last time
  std::string inputs_digest;
};

struct Verdict {
  bool again = false;  ///< it was ended for want of memory, which is now free
  std::string cache;   ///< as Edge::cache
  std::string miss_reason;
  std::string miss_detail;
  double seconds_saved = 0;
  double seconds_waited = 0;
  int64_t peak_memory_bytes = 0;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeskAddress, port, token, session_folder, source_folder, recipe_hook_folder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, token, process, directory, base_folder, place, output, source, flags,
                                   obstacle, lacks_ccache, search_folders, compiler_version, compiler_files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Terms, nested, url, compiler_digest, inputs_digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, exit_code, seconds, peak_memory_bytes, obstacle, files, inputs_digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, again, cache, miss_reason, miss_detail, seconds_saved, seconds_waited,
                                   peak_memory_bytes)

/// MessagePack, since paths and flags are bytes, which JSON would change.
template <typename Message>
std::string pack(const Message& message) {
  std::string bytes;
  nlohmann::json::to_msgpack(nlohmann::json(message), bytes);
  return bytes;
}

/// Throws on what `pack` cannot have written.
template <typename Message>
Message unpack(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes).get<Message>();
}

/// On the connection, each message follows its size in this many decimal digits.
constexpr size_t kSizeDigits = 8;

}  // namespace weft::launcher
