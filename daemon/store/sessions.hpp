#pragma once

#include <vector>

#include "daemon/scheduler/records.hpp"
#include "daemon/store/database.hpp"

namespace weft::daemon {

/// An empty object where no agent has joined.
Json runner_to_json(const std::optional<RunnerFacts>& runner);
std::optional<RunnerFacts> runner_from_json(const Json& object);

void save_session(Database& database, const Session& session);
SessionId last_session_id(Database& database);
/// The key of a session that was opened under format 6 or earlier, whose agent's token does not name it.
std::optional<std::string> key_for_bare_token(Database& database, SessionId id);

std::vector<Session> open_sessions(Database& database, RunId run);
std::vector<Session> list_sessions(Database& database, RunId run, SessionId after, int64_t most);
/// Newest first.
std::vector<Session> ended_sessions(Database& database, const std::string& pool, int64_t most);

struct CarriedAttempt {
  SessionId session = 0;
  AttemptKey key;
  std::string name;
  State state = State::running;
  std::optional<Cause> cause;
  Time queued_at{};
  Time started_at{};
  std::optional<Time> ended_at;
  std::optional<double> setup_seconds;
  int leg = 1;
  bool helper = false;
};

/// What the run's sessions from `first` to `last` carried, in the order in which it began.
std::vector<CarriedAttempt> carried_attempts(Database& database, RunId run, SessionId first, SessionId last);

}  // namespace weft::daemon
