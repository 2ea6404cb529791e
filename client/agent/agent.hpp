#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/agent/channel.hpp"
#include "runners/cache/store.hpp"

namespace weft::client::agent {

using OpenStore = std::function<std::unique_ptr<cache::Store>()>;

struct Options {
  Address address;
  std::string session;  ///< empty on an external pool, which names `run` and `share`
  int64_t run = 0;
  int64_t share = 0;
  std::optional<Time> started_at;  ///< the runner's start, from which the cap counts
  fs::path source;                 ///< a checkout that is already there
  fs::path work;                   ///< the agent makes its own folder in here
  OpenStore open_store;            ///< with a stand-in: the compile store of the job that runs
  bool quiet = false;              ///< jobs' output is not shown, though the pool is external

  bool external() const { return session.empty(); }
};

enum class Ending { done, unfinished, job_failed, terminated };

/// Joins a session and runs its jobs, one at a time, until the daemon has no more. It leaves no process and no folder.
/// Throws UnreachableError where the daemon refuses it, ends the session early or stays away.
Ending serve_session(const Options& options);

}  // namespace weft::client::agent
