#pragma once

#include <fstream>
#include <map>
#include <string_view>

#include "client/results/record.hpp"
#include "dashboards/reports/build_costs.hpp"

namespace weft::client::results {

/// Writes one result. Until `finish` it reads as cut, so that no earlier pass stands for a job whose runner died.
/// The log, the artifacts and the costs may each come from a thread of their own.
class Writer {
 public:
  /// Throws InputError where the folder cannot be written.
  Writer(const fs::path& results, Record record);

  const Record& record() const { return record_; }
  const fs::path& place() const { return place_; }

  /// Returns how many bytes it was given so far. It never throws: what cannot be kept becomes a warning.
  int64_t add_to_log(std::string_view bytes);

  /// Pieces come in order. Returns the file's size. Throws InputError past the limit.
  int64_t add_to_artifact(const std::string& path, int64_t offset, std::string_view bytes);
  /// Lists it, if its file has arrived whole.
  bool commit_artifact(const Artifact& artifact);

  /// Takes a batch of CostCollector's.
  void add_costs(const Json& batch);

  void finish(protocol::Report report, bool allowed_failure, bool unfinished);

 private:
  void write_costs();

  Record record_;
  const fs::path place_;
  std::ofstream log_;
  int64_t log_bytes_ = 0;
  int64_t artifact_bytes_ = 0;
  std::map<std::string, int64_t> unlisted_;  // with their sizes
  std::vector<Edge> edges_;
  Json tests_ = Json::array();
};

}  // namespace weft::client::results
