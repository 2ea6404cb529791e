#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/results/folder.hpp"
#include "common/compile_counts.hpp"

namespace weft::client::results {

/// An attempt, with its legs summed up.
struct Attempt {
  Record record;   ///< of its last leg, with the figures of all
  fs::path place;  ///< of its last leg
  int legs = 1;
  int64_t compiles_done = 0;  ///< the most that one leg compiled and fetched
  CompileCounts own;          ///< without what one leg fetched of another

  bool goes_on() const { return record.unfinished && record.report.goes_on; }
};

/// What a folder says of one job.
struct JobResults {
  std::vector<Attempt> attempts;  ///< the readable ones of the run that is asked for, oldest first
  /// Empty where the last attempt is the job's newest result, and is whole. Otherwise as in `read_run`.
  std::string problem;
  std::string evidence;
};

/// Reads the results of one run out of a folder.
class Reader {
 public:
  explicit Reader(const fs::path& folder) : places_(find_results(folder)) {}

  std::vector<std::string> job_names() const;
  /// That of the newest result that can be read.
  std::optional<Origin> newest_origin();
  Stamp newest_stamp(const std::string& job) const;
  /// Adds a result that was written since the folder was looked through.
  void add(const std::string& job, const Stamp& stamp, const fs::path& place) { places_[job][stamp] = place; }

  /// Results count only with the commit, spec and parameters of `run`, and with this `work` unless it is empty.
  JobResults read_job(const std::string& job, const Origin& run, const std::string& work = "");

 private:
  Record read_record(const std::string& job, const Stamp& stamp, const fs::path& place);

  std::map<std::string, Places> places_;
  std::map<fs::path, size_t> weights_;
  size_t weight_ = 0;
};

}  // namespace weft::client::results
