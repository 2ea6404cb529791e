#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/cuda/device_code.hpp"
#include "common/cuda/nvcc_time.hpp"
#include "common/json.hpp"
#include "common/units.hpp"

namespace weft {

/// The file under WEFT_COSTS. Each line is an Edge; a later line replaces an earlier one with the same `id`.
constexpr std::string_view kEdgeFile = "edges.jsonl";

enum class EdgeKind { compile, link, other };

/// One command of a build: what `weft launch` recorded, or what a .ninja_log says of it.
struct Edge {
  std::string id;
  EdgeKind kind = EdgeKind::other;
  std::string directory;
  std::string output;
  std::string source;
  Time started_at{};
  /// False for the line written at its start. If no other follows, it is running or was killed.
  bool finished = true;
  double seconds = 0;
  int exit_code = 0;
  std::optional<double> cpu_seconds;
  /// The link's part of that, where one command both compiles and links, and the parts were measured.
  std::optional<double> link_cpu_seconds;
  std::optional<int64_t> peak_memory_bytes;
  std::optional<int64_t> bytes;
  /// For a compile, ccache's "hit" or "miss". For a link, the ThinLTO cache before it: "cold" or "warm".
  std::string cache;
  /// Why the compile store did not have it: new, source, header, flag, compiler, evicted or uncacheable.
  std::string miss_reason;
  std::string miss_detail;
  bool lto = false;

  /// With WEFT_PROFILE=arch: CPU time by architecture, and the device code in the output.
  std::vector<cuda::FrontEnd> front_ends;
  cuda::TargetBytes device_code;
  int64_t fatbin_bytes = 0;

  bool passed() const { return finished && exit_code == 0; }
  /// Compiled for the compile store, so that the job's other sessions fetch it.
  bool was_stored() const { return passed() && !miss_reason.empty() && miss_reason != "uncacheable"; }
  bool compiles_and_links() const { return kind == EdgeKind::link && !source.empty(); }
  Time ended_at() const { return started_at + from_seconds(seconds); }
  /// The output with its directory: the same for the same command of another build.
  std::string path() const;
};

std::string to_string(EdgeKind kind);

/// By the file's extension.
bool is_source_file(std::string_view path);
bool is_object_file(std::string_view path);

Json edge_to_json(const Edge& edge);
/// Throws InputError for what `edge_to_json` cannot have written.
Edge edge_from_json(const Json& object);

}  // namespace weft
