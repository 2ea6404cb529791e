#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "client/agent/artifact_choice.hpp"
#include "client/agent/build_counter.hpp"
#include "client/agent/cost_collector.hpp"
#include "client/agent/heartbeat.hpp"
#include "client/agent/log_upload.hpp"
#include "client/agent/session.hpp"
#include "client/agent/stage.hpp"
#include "client/agent/workspace.hpp"
#include "client/container/job_container.hpp"
#include "common/revision.hpp"

namespace weft::client::agent {

/// One try of one job: source, image, inputs, setup, steps and artifacts. The log holds what these print, and weft's
/// own words only where the runner itself failed.
class Attempt {
 public:
  Attempt(Session& session, Workspace& workspace, protocol::Assignment job);

  /// Returns once the log and the artifacts are stored. Throws SessionOver where nobody is left to report to.
  protocol::Report run();
  Json unsent_samples() { return heartbeat_.unsent_samples(); }

 private:
  enum class Phase { preparation, setup, steps };

  protocol::Report work();
  std::optional<protocol::Report> prepare_source();
  std::optional<protocol::Report> pull_image();
  bool start_container();
  std::optional<protocol::Report> run_setup();
  protocol::Report run_steps();
  void keep_costs(protocol::Report& report);
  void keep_artifacts(const ArtifactChoice& choice, protocol::Report& report);
  void keep_evidence(const ArtifactChoice& choice, const protocol::Report& report);
  void explain_stop(protocol::Report& report);
  void fail(protocol::Report& report, std::string_view doing, const std::exception& error);

  Resources resources() const;
  std::vector<std::string> secrets() const;
  Stage scripts(const std::string& kind, const std::vector<Step>& steps, const fs::path& job_folder);
  Preparer preparer();
  supervisor::Settings settings(Phase phase);
  StageResult supervise(Phase phase, Stage stage);

  void enter(const std::string& step);
  void warn(const std::string& warning);
  Json progress(Channel& channel);

  Session& session_;
  Workspace& workspace_;
  const protocol::Assignment job_;
  const std::string target_;
  const fs::path job_folder_;
  const fs::path inputs_folder_;
  const fs::path costs_folder_;
  const Clock::time_point began_ = Clock::now();
  std::stop_source stop_;
  LogUpload log_;
  CostCollector costs_;
  BuildCounter counter_;
  std::optional<Revision> revision_;
  Json inventory_ = Json::array();
  double setup_seconds_ = 0;
  double earlier_cpu_seconds_ = 0;
  std::optional<container::Image> image_;
  std::optional<container::JobContainer> container_;

  std::mutex progress_mutex_;
  std::string step_;
  std::vector<std::string> warnings_;

  // Last, since its thread uses the others.
  Heartbeat heartbeat_;
};

}  // namespace weft::client::agent
