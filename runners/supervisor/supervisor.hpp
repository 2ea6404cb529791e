#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"
#include "common/protocol.hpp"
#include "runners/supervisor/outcome.hpp"
#include "runners/supervisor/program.hpp"

namespace weft::supervisor {

using Clock = std::chrono::steady_clock;

class Rules;

enum class Stream { out, err };

/// The callbacks run on the thread that calls Supervisor::run and finish.
struct Settings {
  /// Receives the job's masked output. The job waits while this blocks; an exception ends the job and leaves `run`.
  std::function<void(Stream, std::string_view)> sink;
  /// For a sink that must not block, so that limits and signals still work: while this is false the job's output is
  /// left in its pipes. It should wait a few milliseconds for room.
  std::function<bool()> sink_ready;
  /// One pipe for both streams, which keeps their order and arrives as Stream::out. Otherwise two.
  bool merged = true;
  /// Values to mask; see secret_values.
  std::vector<std::string> secrets;

  /// For all steps together.
  std::optional<Duration> timeout;
  /// Unset: `default_stall`, and only a warning for a tree that waits on docker and the like.
  std::optional<Duration> stall;
  Duration default_stall = std::chrono::minutes(10);
  /// While this is true the job waits for work that is done elsewhere, and is not stalled.
  std::function<bool()> waits_elsewhere;
  /// When the job is ended as `session-cap`.
  std::optional<Clock::time_point> deadline;
  /// From SIGTERM to SIGKILL.
  Duration patience{2000};
  /// SIGKILL comes by then, whatever `patience` says.
  std::optional<Clock::time_point> kill_by;
  /// Log forwarders whose pipes may be drained, besides rattler-build.
  std::vector<std::string> rescue;
  /// A warning comes at three times this; 0 without history.
  Duration usual{0};
  /// Leaves background processes running after a pass: servers that a session's setup starts for its jobs.
  bool keep_background = false;
  /// What `keep_background` leaves ends with this process, unless this is set.
  bool background_outlives_us = false;

  /// Null for the built-in rules.
  std::shared_ptr<const Rules> rules;
  /// Outcome::fingerprint of the job's last pass, or empty. Lines that this log had too are not the cause.
  std::string passed_fingerprint;
  bool makes_fingerprint = false;
  /// The job's own folder, if it has one. Its free space is watched, as is that of the working directory.
  fs::path job_directory;

  Duration sample_interval{5000};
  std::function<void(const protocol::Sample&)> on_sample;
  /// One line of text. Each also ends up in Outcome::warnings.
  std::function<void(const std::string&)> on_warning;
};

/// Runs one job: `run` for each step while they pass, then `finish`.
///
/// The job is every process that comes to descend from this one while the Supervisor lives. So a process has one
/// Supervisor at a time, and starts no other child meanwhile. The destructor ends what is left of the job.
class Supervisor {
 public:
  explicit Supervisor(Settings settings);
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// Returns when the program has exited and its output is in the sink; true if it passed. Its background processes
  /// live until `finish`. A program that cannot start fails with 126 or 127. After `cancel`, nothing starts.
  bool run(const Program& program, std::string_view step_name = "run");

  /// Ends the whole tree, and diagnoses a failure. Call it once.
  Outcome finish();

  /// Ends the job as cancelled. From any thread, at any time.
  void cancel();

  /// Passes this process's SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1 and SIGUSR2 on to the job. Call it before `run`.
  void forward_signals();

  /// The job's writes to this stream fail from now on, as when a pipe's reader has gone. Call it from a callback.
  void close_stream(Stream stream);

 private:
  class Job;
  std::unique_ptr<Job> job_;
};

}  // namespace weft::supervisor
