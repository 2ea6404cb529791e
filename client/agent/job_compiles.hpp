#pragma once

#include <functional>
#include <optional>

#include "client/agent/session.hpp"
#include "client/agent/workspace.hpp"
#include "runners/cache/desk.hpp"
#include "runners/launcher/job_link.hpp"

namespace weft::client::agent {

/// What `weft launch` finds while a job's steps run: the job, and with `cache` its compile desk.
class JobCompiles {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// Adds to `variables`. Where the desk cannot be opened, the job gets a warning and builds without.
  /// `nothing_left` is stopped once this session can do no more for the job.
  JobCompiles(const Session& session, Workspace& workspace, const protocol::Assignment& job, Values& variables,
              std::vector<std::string> secrets, const Warn& warn, const std::stop_source& nothing_left);
  /// The same outside a session. An empty `open_store` means no `cache`. It fills in the settings' folders and
  /// variables.
  JobCompiles(const OpenStore& open_store, Workspace& workspace, cache::Desk::Settings settings, Values& variables);
  JobCompiles(const JobCompiles&) = delete;
  ~JobCompiles();

  bool waits_for_another() const { return desk_ && desk_->waits_for_another(); }

  std::string unfinished() const { return desk_ ? desk_->unfinished() : ""; }

  /// Waits for the last uploads, and puts the counts in the report.
  void finish(protocol::Report& report, const std::stop_token& stop);

 private:
  std::optional<Clock::time_point> cap_;
  fs::path folder_;
  std::unique_ptr<cache::Store> store_;
  std::optional<cache::Desk> desk_;
  std::optional<launcher::JobBeacon> beacon_;
};

}  // namespace weft::client::agent
