#pragma once

#include "daemon/runs/trust.hpp"
#include "daemon/store/recorded.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon {

/// What `weft exec` reports from another CI.
struct Execution {
  std::string name;
  std::string task;
  Values matrix;
  std::string pool;
  std::string repository;
  std::string commit;
  Json event;  ///< the caller's word on its title and pull request
  std::optional<Time> started_at;
  protocol::Report report;
  std::optional<std::string> idempotency_key;
};

/// Makes each execution a finished run of one job.
class Executions {
 public:
  Executions(Store& store, CodeHost host) : store_(store), host_(std::move(host)) {}

  struct Recorded {
    RunId run = 0;
    JobId job = 0;
  };
  /// It may wait for a provider.
  Recorded record(const Caller& caller, const Execution& execution);

  /// Throws unless the caller may add to the log. False where it is already closed.
  bool log_is_open(const Caller& caller, JobId job);
  void close_log(JobId job, int64_t bytes);

 private:
  Store& store_;
  CodeHost host_;
};

}  // namespace weft::daemon
