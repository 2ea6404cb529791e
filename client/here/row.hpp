#pragma once

#include <deque>
#include <optional>

#include "client/here/folders.hpp"
#include "client/results/ledger.hpp"
#include "client/results/writer.hpp"
#include "runners/cache/store.hpp"

namespace weft::client::here {

/// The jobs of one `weft run --here`: which is next, and whether it is tried again. It decides as the scheduler does
/// for a row of an external pool, which also has one runner and can start no other.
class Row {
 public:
  struct Next {
    std::optional<protocol::Assignment> job;
    Duration pause{0};  ///< ask again after this
  };

  /// `jobs` are in the order of `needs_first`. `folders` has both `results` and `cache`.
  Row(const matrix::Plan& plan, std::vector<uint32_t> jobs, results::Origin origin, Folders folders);

  Next next();
  /// A repeat changes nothing.
  void finish(const protocol::Report& report);

  /// These three are for the job that runs.
  results::Writer& writer() { return *writer_; }
  std::vector<uint32_t> needs() const;
  std::unique_ptr<cache::Store> open_store() const;

  const results::Entry& entry(uint32_t job) { return ledger_.entry(job); }
  /// --until has ended a job, and another call would get further.
  bool is_unfinished() const { return unfinished_; }
  /// The row's jobs as `results::read_run` would give them, without a gate.
  Json view();

 private:
  protocol::Assignment begin(uint32_t index, const std::string& inputs);
  bool tries_again(const matrix::PlannedJob& job, const protocol::Report& report);

  const matrix::Plan& plan_;
  const std::vector<uint32_t> jobs_;
  const results::Origin origin_;
  const Folders folders_;
  const Json last_passes_;
  results::Reader reader_;
  results::Ledger ledger_;
  std::deque<uint32_t> waiting_;  // the first is the one that runs
  std::optional<results::Writer> writer_;
  int64_t store_run_ = new_store_run();
  bool goes_on_ = false;  // from an earlier call
  bool unfinished_ = false;
  int begun_ = 0;
  int attempt_ = 0;
  int retried_ = 0;
  int retries_left_ = 0;
  Duration pause_{0};
};

}  // namespace weft::client::here
