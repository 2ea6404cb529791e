#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/states.hpp"
#include "common/work.hpp"

/// The private protocol between `weft agent` and weftd, under /agent. Every call may be repeated without harm.
///
///   POST /agent/join       Join -> Welcome      bearer: a launch token, an OIDC token, a pool secret or an API token
///   POST /agent/next       {finished: Report?, time_left_ms?, leaving?} -> {job: Assignment or null}
///   POST /agent/heartbeat  {job, attempt, samples: [Sample], progress?} -> {cancel: boolean}
///
/// After `join` the bearer is Welcome::token. A null job ends the session. `heartbeat` is answered after
/// Welcome::heartbeat, or at once when the job is to be cancelled. 401 or 410 means that the session is over: end the
/// job and exit. 5xx or no reply means try again. Uploads are under /agent/jobs/{job}/{attempt}/.
namespace weft::protocol {

constexpr int kVersion = 1;

struct Join {
  int protocol = kVersion;
  std::string instance;  ///< random for each agent process: a repeated join is told from a second agent by it
  std::string session;   ///< the key that the pool was given; empty on an external pool
  int64_t run = 0;       ///< external pool: the run, and the index of its planned session
  int64_t share = 0;
  Duration runner_age{0};  ///< how much of the cap had passed before the agent started
  std::string host;
  std::string platform;
  Resources runner;
};

struct Welcome {
  int protocol = kVersion;
  int64_t session = 0;
  std::string token;
  std::optional<Duration> time_left;  ///< until the cap
  Duration grace{0};
  Duration heartbeat{0};
  Source source;
  std::vector<std::string> pool_secrets;
  int cpus = 0;        ///< the pool's; 0 where it does not say
  int64_t memory = 0;  ///< the same
};

/// A session's part in an attempt with `resume` or `spread`.
struct Leg {
  int number = 1;
  bool helper = false;        ///< only its compiles count: it sends no log, costs or artifacts
  Duration spent{0};          ///< by the earlier legs
  int64_t log_offset = 0;     ///< where their log ends
  int64_t compiles_done = 0;  ///< the most that one of them compiled and fetched
};

struct Assignment {
  int64_t job = 0;
  int attempt = 0;
  int64_t run = 0;
  std::string name;
  Values matrix;
  Values params;
  Work work;
  Resources resources;
  Duration usual{0};  ///< 0 without history
  bool has_inputs = false;
  int memory_kills = 0;  ///< how many of its earlier attempts ran out of memory
  Leg leg;
  std::string passed_fingerprint;  ///< `fingerprint` in the details of its last pass; empty without one
  Json base_sizes;  ///< for `growth`: `check.files` in the details of its newest build on the base branch
};

struct Sample {
  double seconds = 0;  ///< since the job's start
  double cpu_seconds = 0;
  int64_t memory_bytes = 0;
  int64_t disk_free_bytes = 0;
};

/// How an attempt ended. It is sent once the log and the artifacts are stored.
struct Report {
  int64_t job = 0;
  int attempt = 0;
  State state = State::failed;  ///< passed, failed or cancelled
  std::optional<int> exit_code;
  std::optional<Cause> cause;
  bool retry = false;
  std::string evidence;
  std::string advice;
  bool rescued = false;
  double seconds = 0;  ///< the steps, without setup
  double cpu_seconds = 0;
  int64_t peak_memory_bytes = 0;
  double setup_seconds = 0;
  /// Shown with the attempt as it is: steps [{name, seconds, exit_code}], processes, unfinished_tests, warnings,
  /// evidence_offset, within, log_bytes, log_exact, compiles, check, failed_tests. `fingerprint`, `inventory` and
  /// `seen` are kept for later runs, and not shown.
  Json details = Json::object();
  bool goes_on = false;  ///< it met the cap, and another leg would get further
};

Json encode(const Join& join);
Json encode(const Welcome& welcome);
Json encode(const Assignment& assignment);
Json encode(const Sample& sample);
Json encode(const Report& report);

Join decode_join(const Json& object);
Welcome decode_welcome(const Json& object);
Assignment decode_assignment(const Json& object);
Sample decode_sample(const Json& object);
Report decode_report(const Json& object);

}  // namespace weft::protocol
