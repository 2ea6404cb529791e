#pragma once

#include <optional>

#include "client/agent/agent.hpp"
#include "common/protocol.hpp"
#include "runners/cache/desk.hpp"
#include "runners/launcher/job_link.hpp"

namespace weft::client::agent {

struct Session;

/// What `weft launch` finds while a job's steps run: the job, and with `cache` its compile desk.
class JobCompiles {
 public:
  struct Settings {
    OpenStore open_store;        ///< empty without `cache`
    cache::Desk::Settings desk;  ///< all but its program, its own folder and the variables
    std::optional<Clock::time_point> cap;
  };

  /// Adds to `variables`. Where the desk cannot be opened, the job gets a warning and builds without.
  JobCompiles(Settings settings, Values& variables);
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

/// For a session's job, which has those cores and that memory. It leaves out the folders, secrets and callbacks.
JobCompiles::Settings compile_settings(const Session& session, const protocol::Assignment& job, const Resources& has);

}  // namespace weft::client::agent
