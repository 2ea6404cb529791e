#pragma once

#include <memory>
#include <stop_token>

#include "client/agent/stage.hpp"
#include "client/container/engine.hpp"

namespace weft::client::container {

/// One job's container. Its first process is this program, which ends it as soon as the agent is gone.
class JobContainer {
 public:
  struct Settings {
    Container container;
    Image image;
    fs::path session_folder;
    fs::path source;
    bool gpus = false;
    Values variables;          ///< the runner's, as far as the job may see them
    bool interactive = false;  ///< it gets this process's standard streams, for `shell`
  };

  JobContainer(Engine engine, Settings settings);
  /// Returns once the container is gone, and what it wrote belongs to this user.
  ~JobContainer();

  /// False where `stop` came first. Throws with the engine's words where it does not start.
  bool start(const std::stop_token& stop);

  /// The image's, with the runner's that describe the CI or are named in `secrets`.
  Values variables(const std::vector<std::string>& secrets) const;
  /// What its limits allow.
  Resources resources() const;

  /// As run_stage. Throws where the container is lost meanwhile.
  agent::StageResult run(const agent::Stage& stage, const std::stop_token& stop);
  /// As run_shell.
  int shell(const Values& variables, const fs::path& directory);

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// The container's end of it. What changed in `folders` after `began` is given to the owner of the first.
int serve_inside(const fs::path& listener, Time began, const std::vector<fs::path>& folders);

}  // namespace weft::client::container
