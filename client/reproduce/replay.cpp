#include "client/reproduce/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/agent/artifact_check.hpp"
#include "client/agent/platform.hpp"
#include "client/agent/source_checkout.hpp"
#include "client/api/artifact_download.hpp"
#include "client/api/helper_program.hpp"
#include "client/command.hpp"
#include "client/container/images.hpp"
#include "client/container/job_container.hpp"
#include "client/display/console.hpp"
#include "client/reproduce/script.hpp"
#include "common/shell.hpp"
#include "runners/supervisor/diagnosis/rules.hpp"

namespace weft::client::reproduce {
namespace {

class Replay {
 public:
  Replay(const PastJob& job, fs::path folder)
      : job_(job), work_(job.assignment.work), folder_(std::move(folder)), folders_(job.folders(folder_)) {
    secrets_ = supervisor::secret_values(supervisor::own_environment(), work_.secrets);
    secrets_.insert(secrets_.end(), agent::checkout_secrets().begin(), agent::checkout_secrets().end());
    agent::on_termination([stop = stop_]() mutable { stop.request_stop(); });
  }

  /// All that comes before the steps. Returns the report of what did not pass.
  std::optional<protocol::Report> prepare(Api& api, bool interactive) {
    for (const char* name : {"source", "job", "inputs", "costs", "shared", "setup"})
      fs::create_directory(folder_ / name);
    if (auto failed = prepare_source()) return failed;
    fetch_inputs(api);
    if (auto failed = start_container(interactive)) return failed;
    if (work_.setup.empty()) return std::nullopt;
    agent::Stage setup = scripts("setup", {{"setup", work_.setup}}, folder_ / "setup");
    setup.settings.keep_background = true;
    const protocol::Report report = run(std::move(setup));
    return report.state == State::passed ? std::nullopt : std::optional(report);
  }

  protocol::Report run_steps() {
    agent::Stage steps = scripts("script", work_.steps, folders_.job);
    steps.compiles = agent::JobCompiles::Settings{.desk = {.cores = cpus()}};
    const agent::ArtifactChoice artifacts(work_.artifacts, folders_.job, folders_.source);
    protocol::Report report = run(std::move(steps));
    if (work_.check.is_null() || report.state != State::passed) return report;
    if (work_.check.contains("growth")) notice("`growth` is not checked here, for want of the base branch's sizes");
    std::ranges::for_each(agent::check_artifacts(job_.assignment, artifacts.choose().files, folder_, report), notice);
    return report;
  }

  int open_shell() {
    const fs::path steps = folder_ / "steps.sh";
    write_file(steps, "set -e\n" + step_lines(work_, work_.steps));
    notice(fmt::format("this shell has the job's variables; `bash {}` runs its steps", shell_word(steps.string())));
    Values all = variables(folders_.job);
    all.insert(all.begin(),
               {{"WEFT_PARALLEL", std::to_string(cpus())}, {"TERM", environment("TERM").value_or("dumb")}});
    return container_ ? container_->shell(all, folders_.source) : run_shell(all, folders_.source);
  }

 private:
  std::optional<protocol::Report> prepare_source() {
    if (job_.source.repository.empty())
      return agent::complete_checkout(work_.checkout, folders_.source, own_variables_, preparer_);
    return agent::check_out(job_.source, work_.checkout, folder_ / "source", own_variables_, preparer_);
  }

  void fetch_inputs(Api& api) const {
    for (const PastJob::Need& need : job_.needs) {
      fs::create_directories(folders_.inputs / need.name);
      const Json listing = api.get(fmt::format("/jobs/{}/artifacts", need.job));
      for (const Json& listed : listing.at("artifacts")) {
        if (stop_.stop_requested()) return;
        download_artifact(api, need.job, listing.at("attempt"), artifact_from_json(listed),
                          folders_.inputs / need.name);
      }
    }
  }

  std::optional<protocol::Report> start_container(bool interactive) {
    if (work_.container.image.empty()) return std::nullopt;
    container::Images images;
    auto pulled = images.get(work_.container, own_variables_, preparer_);
    if (auto* failed = std::get_if<protocol::Report>(&pulled)) return *failed;
    container_.emplace(images.engine(), container::JobContainer::Settings{.container = work_.container,
                                                                          .image = std::get<container::Image>(pulled),
                                                                          .session_folder = folder_,
                                                                          .source = folders_.source,
                                                                          .gpus = job_.assignment.resources.gpus > 0,
                                                                          .variables = own_variables_,
                                                                          .interactive = interactive});
    if (container_->start(stop_.get_token())) return std::nullopt;
    return protocol::Report{.state = State::cancelled};
  }

  int cpus() const { return (container_ ? container_->resources() : agent::runner_resources()).cpus; }

  Values variables(const fs::path& job_folder) const {
    agent::JobFolders folders = folders_;
    folders.job = job_folder;
    Values all = container_ ? container_->variables(work_.secrets) : own_variables_;
    for (auto& variable : agent::job_variables(job_.assignment, cpus(), folders)) all.push_back(std::move(variable));
    return all;
  }

  agent::Stage scripts(const std::string& kind, const std::vector<Step>& steps, const fs::path& job_folder) const {
    agent::Stage stage{.shell = work_.shell,
                       .script_stem = folder_ / kind,
                       .variables = variables(job_folder),
                       .directory = folders_.source};
    for (const Step& step : steps) stage.commands.push_back({step.name, step.run});
    agent::apply_limits(work_, stage.settings);
    stage.settings.rules = supervisor::Rules::find(folders_.source);
    stage.settings.job_directory = job_folder;
    return stage;
  }

  protocol::Report run(agent::Stage stage) {
    stage.settings.sink = [](supervisor::Stream, std::string_view bytes) { write_bytes(stdout, bytes); };
    stage.settings.secrets = secrets_;
    stage.settings.on_warning = notice;
    const std::stop_token stop = stop_.get_token();
    return (container_ ? container_->run(stage, stop) : agent::run_stage(std::move(stage), stop)).report;
  }

  const PastJob& job_;
  const Work& work_;
  const fs::path folder_;
  const agent::JobFolders folders_;
  const Values own_variables_ = agent::runner_variables({});
  std::vector<std::string> secrets_;
  std::stop_source stop_;
  const agent::Preparer preparer_{[this](agent::Stage stage) { return run(std::move(stage)); }, notice,
                                  stop_.get_token()};
  std::optional<container::JobContainer> container_;
};

int say_verdict(const protocol::Report& report) {
  if (report.state == State::passed) {
    notice("it passed here, in " + format_duration(from_seconds(report.seconds)));
    return kExitPassed;
  }
  if (report.state == State::cancelled) {
    notice("it was interrupted");
    return kExitFailed;
  }
  notice(fmt::format("it failed here ({}): {}", to_string(report.cause.value_or(Cause::unknown)), report.evidence));
  if (!report.advice.empty()) notice("advice: " + report.advice);
  return kExitFailed;
}

}  // namespace

int replay(Api& api, const PastJob& job, const fs::path& folder, bool shell) {
  Replay replay(job, folder);
  if (const auto failed = replay.prepare(api, shell)) return say_verdict(*failed);
  return shell ? replay.open_shell() : say_verdict(replay.run_steps());
}

}  // namespace weft::client::reproduce
