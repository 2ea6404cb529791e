#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/artifact.hpp"
#include "common/edge.hpp"

namespace weft::reports {

struct TestTime {
  std::string name;
  double seconds = 0;
  std::string state = "passed";  ///< passed, failed or skipped
};

Json test_to_json(const TestTime& test);
/// Throws InputError.
TestTime test_from_json(const Json& object);

/// How many compiles the build system meant to run. It tells how much of a cut-off build was seen.
struct BuildPlan {
  int64_t compiles = 0;
  int64_t cuda_compiles = 0;  ///< among them
  bool operator==(const BuildPlan&) const = default;
};

/// All that is known of one build.
struct BuildCosts {
  std::vector<Edge> edges;
  std::vector<TestTime> tests;
  std::vector<Artifact> artifacts;
  BuildPlan plan;
  std::vector<std::string> warnings;
  std::optional<Time> watched_until;  ///< the attempt's end, or the present
};

/// The lines of an edges.jsonl. Throws InputError with `name` and the line.
std::vector<Edge> parse_edges(std::string_view text, const std::string& name);

/// Orders by start, and keeps one edge for each id: the finished one. What ninja logged goes where `weft launch`
/// measured the same output. What one session of the job stored, the others' fetches and cut compiles do not repeat.
void merge_edges(std::vector<Edge>& edges);

/// The time in which at least one edge ran. An unfinished edge runs until the last thing known.
double busy_seconds(const std::vector<Edge>& edges);
Time last_moment(const std::vector<Edge>& edges);

/// What comparisons and advice need of a build, small enough to keep for good.
struct CostSummary {
  double cpu_seconds = 0;
  double link_cpu_seconds = 0;
  double busy_seconds = 0;
  int64_t linked_bytes = 0;
  bool lto = false;
  bool profiled = false;
  /// Builds compare only where this agrees: "cold", "partly warm" or "warm", with the ThinLTO cache if that was warm.
  std::string cache = "cold";
  int parallel_seen = 0;
  std::vector<int64_t> memory_peaks;  ///< the largest, largest first
  std::string hungriest;
  std::string longest;
  double longest_seconds = 0;
};

CostSummary summarise(const std::vector<Edge>& edges);
Json summary_to_json(const CostSummary& summary);
CostSummary summary_from_json(const Json& object);

}  // namespace weft::reports
