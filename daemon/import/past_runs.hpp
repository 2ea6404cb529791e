#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/store/imports.hpp"
#include "runners/pools/pool.hpp"

namespace weft::daemon {

/// One line of a provider's list of runs.
struct ListedRun {
  std::string id;
  std::string revision;  ///< changes when the run is repeated
  Time at{};             ///< what the list is ordered by
  bool ended = false;
  bool wanted = true;  ///< false for weft's own workers, whose jobs are in the history already
  Json item;
};

/// A provider's record of past runs. Calls block, and throw pools::PoolError.
class PastRuns {
 public:
  virtual ~PastRuns() = default;

  /// The newest `most` runs between the two times, both included; newest first.
  virtual std::vector<ListedRun> list(Time from, Time to, size_t most) = 0;
  /// A failed attempt's details have `provider_log`, for `read_log`.
  virtual RecordedRun read(const ListedRun& run) = 0;
  virtual void read_log(const std::string& provider_log, const pools::ByteSink& sink) = 0;
  /// As pools::Throttle::status.
  virtual Json status() = 0;
};

/// `access` has the settings of a pool of that provider.
std::unique_ptr<PastRuns> github_past_runs(const ImportRecord& order, const Json& access);
std::unique_ptr<PastRuns> azure_past_runs(const ImportRecord& order, const Json& access);

/// The member as a time, if it is one.
std::optional<Time> time_of(const Json& object, std::string_view key);
/// The text or number at a JSON pointer, or "".
std::string text_at(const Json& object, const std::string& pointer);

/// Gathers a run's jobs, whose attempts a provider lists as if they were separate jobs.
class JobGatherer {
 public:
  explicit JobGatherer(std::vector<std::string> axes) : axes_(std::move(axes)) {}

  /// `round` is the provider's number for the run's attempt; give them in order. No attempt: the job was skipped.
  void add(const std::string& name, int64_t round, const std::string& pool, std::optional<RecordedAttempt> attempt);
  std::vector<RecordedJob> take() { return std::move(jobs_); }

 private:
  std::vector<std::string> axes_;
  std::map<std::pair<int64_t, std::string>, int> namesakes_;
  std::map<std::string, size_t> positions_;
  std::vector<RecordedJob> jobs_;
};

/// Fills in a failed attempt for which only the provider's verdict is known.
void mark_undiagnosed(protocol::Report& report, const std::string& evidence, const std::string& provider_log);

}  // namespace weft::daemon
