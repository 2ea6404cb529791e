#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "client/results/origin.hpp"
#include "common/artifact.hpp"
#include "common/protocol.hpp"

namespace weft::client::results {

constexpr int kResultsVersion = 1;
constexpr const char* kRecordFile = "result.json";
constexpr const char* kLogFile = "log";
constexpr const char* kTestsFile = "tests.json";
constexpr const char* kArtifactsFolder = "artifacts";

constexpr size_t kMostRecordBytes = 16 << 20;
constexpr int64_t kMostLogBytes = int64_t{4} << 30;
constexpr int64_t kMostArtifactBytes = int64_t{32} << 30;

/// Orders a job's results. The provider's count comes before the time, since runners' clocks differ.
struct Stamp {
  int64_t run = 0;    ///< the provider's id; 0 without one
  int64_t round = 0;  ///< the provider's count of re-runs
  int64_t time = 0;   ///< in milliseconds
  std::string tag;    ///< random

  auto operator<=>(const Stamp&) const = default;

  /// Of this moment, and in any case later than `previous`.
  static Stamp after(const Stamp& previous);
  /// "attempt-RUN-ROUND-TIME-TAG". The order is in the name so that a result that cannot be read still has its place.
  std::string folder_name() const;
  static std::optional<Stamp> from_folder_name(const std::string& name);
};

/// A result.json: one attempt of a job, or one leg of an attempt.
struct Record {
  Stamp stamp;
  Origin origin;
  std::string name;
  std::string task;
  Values matrix;
  std::string pool;
  std::string work;       ///< see work_digest
  std::string inputs;     ///< a digest of the artifacts that it was given
  int64_t store_run = 0;  ///< what its compiles are marked with in a --cache folder
  Json runner = Json::object();

  Time started_at{};
  Time ended_at{};
  protocol::Report report;
  bool allowed_failure = false;
  bool unfinished = false;  ///< `--until` ended it, and a further call goes on
  Json costs;               ///< a reports::CostSummary, or null
  std::vector<Artifact> files;
  std::vector<Artifact> artifacts;
};

std::string record_to_text(const Record& record);
/// Throws InputError unless the text is whole. What a report reads of it gets the right type and a sane size.
Record record_from_text(std::string_view text);

}  // namespace weft::client::results
