#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "client/api/daemon_link.hpp"
#include "common/files.hpp"
#include "common/json.hpp"

namespace weft::client::agent {

using Clock = std::chrono::steady_clock;

/// What is said in the daemon's place. Like a long poll's answer, it comes only after `held_for`.
struct StandInAnswer {
  Json body = Json::object();
  Duration held_for{0};
};

/// Where the daemon is. A restarted daemon may have another port, so `url_file` is read again after each failure.
struct Address {
  std::string url;
  fs::path url_file;
  /// In place of both: answers in this process, on the caller's thread. What it throws reaches the caller.
  std::function<StandInAnswer(const http::Request&)> stand_in;
};

/// The daemon refuses the token, has ended the session, or has been away for too long.
class SessionOver : public UnreachableError {
 public:
  using UnreachableError::UnreachableError;
};

/// The daemon understood a request and will not do it; the message is its own.
class Refused : public std::runtime_error {
 public:
  Refused(int status, const std::string& detail) : std::runtime_error(detail), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

/// A connection to the daemon that outlasts its restarts. One thread calls; any may interrupt or hurry it.
class Channel {
 public:
  explicit Channel(Address address);

  /// Repeats the request until the daemon answers with 2xx. Throws SessionOver, Refused, http::Interrupted, or
  /// UnreachableError as DaemonLink does.
  /// `prepare` may change the request before each try.
  http::Response call(http::Request request, const std::function<void(http::Request&)>& prepare = {});
  Json post(const std::string& target, const Json& body, Duration timeout = std::chrono::seconds(60));

  /// Runs `calls`, which use this channel. False where `stop` cut them short.
  bool unless_stopped(const std::stop_token& stop, const std::function<void()>& calls);

  bool is_remote() const { return link_.has_value(); }
  void set_token(std::string token) { token_ = std::move(token); }
  /// The daemon has admitted the session, on the channel `through`.
  void joined(std::string session_token, const Channel& through);
  /// How long the daemon may be away; one that answers that it is busy is not. It counts for a call in progress too.
  void set_patience(Duration patience);
  /// Ends the call in progress, and every later one until `resume`, with http::Interrupted.
  void interrupt();
  void resume();
  /// Gives up soon on a daemon that is away or busy, since the runner is about to go.
  void hurry();

 private:
  http::Response ask_stand_in(const http::Request& request);
  void wait_to_retry(Clock::time_point failing_since, Clock::time_point away_since, const std::string& failure);

  Address address_;
  std::string token_;
  std::optional<DaemonLink> link_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Duration patience_ = std::chrono::minutes(5);
  bool interrupted_ = false;
  bool hurried_ = false;
};

/// A line of weft's own on standard error.
void tell(std::string_view words);

/// "/agent/jobs/JOB/ATTEMPT", under which an attempt's uploads and inputs are.
std::string attempt_target(int64_t job, int attempt);

}  // namespace weft::client::agent
