#include "client/agent/attempt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <utility>

#include "client/agent/artifact_check.hpp"
#include "client/agent/leg_ending.hpp"
#include "client/agent/source_checkout.hpp"
#include "client/agent/transfers.hpp"
#include "client/agent/variables.hpp"
#include "client/api/checkout.hpp"
#include "client/reuse/sightings.hpp"
#include "common/text.hpp"
#include "runners/supervisor/diagnosis/rules.hpp"

namespace weft::client::agent {
namespace {

constexpr size_t kMostWarnings = 50;

bool is_disk_full(const std::exception& error) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  return system != nullptr && system->code() == std::errc::no_space_on_device;
}

std::optional<protocol::Report> unless_passed(protocol::Report report) {
  return report.state == State::passed ? std::nullopt : std::optional(std::move(report));
}

// Slurm, like a machine that shuts down, signals every process, and the job may get its signal before the agent.
bool died_with_its_runner(const protocol::Report& report, const std::stop_token& leaving) {
  constexpr int kKilled = 128 + 9;
  constexpr int kTerminated = 128 + 15;
  if (report.state != State::failed || (report.exit_code != kKilled && report.exit_code != kTerminated)) return false;
  if (report.cause != Cause::unknown && report.cause != Cause::runner_lost) return false;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return std::condition_variable_any().wait_for(lock, leaving, std::chrono::seconds(1),
                                                [&] { return leaving.stop_requested(); });
}

}  // namespace

Attempt::Attempt(Session& session, Workspace& workspace, protocol::Assignment job)
    : session_(session),
      workspace_(workspace),
      job_(std::move(job)),
      target_(attempt_target(job_.job, job_.attempt)),
      job_folder_(unused_path(workspace.root(), "job")),
      inputs_folder_(unused_path(workspace.root(), "inputs")),
      costs_folder_(workspace.root() / fmt::format("costs-{}-{}", job_.job, job_.attempt)),
      log_(session.logs, target_ + "/log", workspace.root() / "spool", job_.leg.log_offset),
      heartbeat_(session, job_, stop_, [this](Channel& channel) { return progress(channel); }) {}

protocol::Report Attempt::run() {
  const std::stop_callback leave(session_.leaving, [this] { stop_.request_stop(); });
  if (session_.echo) session_.echo->say(fmt::format("job {} ({}), attempt {}", job_.name, job_.job, job_.attempt));
  if (job_.leg.helper) log_.discard();
  if (job_.leg.number > 1) {
    log_.say(fmt::format("leg {} of at most {} begins, in session {}", job_.leg.number, job_.work.resume,
                         session_.terms.session));
  }
  protocol::Report report = work();
  heartbeat_.check();
  if (report.state == State::cancelled || died_with_its_runner(report, session_.leaving)) explain_stop(report);
  // At the cap the report must not wait for a large tree to go; the session's end removes it.
  if (report.cause != Cause::session_cap && !session_.leaving.stop_requested()) {
    remove_tree(job_folder_);
    remove_tree(inputs_folder_);
    remove_tree(costs_folder_);
    if (std::error_code unknown; fs::exists(job_folder_, unknown)) {
      warn(fmt::format("{} could not be removed, perhaps for files that another user owns", job_folder_.string()));
    }
  }
  try {
    log_.finish();
  } catch (const Refused& refusal) {
    warn(fmt::format("the end of the log is missing: {}", refusal.what()));
  }
  heartbeat_.end();

  report.job = job_.job;
  report.attempt = job_.attempt;
  report.setup_seconds = setup_seconds_;
  report.details["warnings"] = warnings_;
  if (revision_) report.details["revision"] = revision_to_json(*revision_);
  if (image_) {
    report.details["container"] = {
        {"image", job_.work.container.image}, {"digest", image_->digest()}, {"pinned", image_->pinned}};
    inventory_.push_back({"image", job_.work.container.image, image_->digest()});
  }
  if (!inventory_.empty()) report.details["inventory"] = inventory_;
  report.details["log_bytes"] = log_.size();
  report.details["log_exact"] = log_.exact();
  if (session_.echo && !report.goes_on) session_.echo->announce(job_.name, report);
  return report;
}

protocol::Report Attempt::work() {
  protocol::Report report{.state = State::cancelled};
  std::string_view doing = "prepare the job";
  try {
    for (const auto& name : job_.work.secrets) {
      if (environment(name).value_or("").empty()) warn(fmt::format("the secret {} is not set on this runner", name));
    }
    if (auto failed = prepare_source()) return *failed;
    // What the agent checks out itself is the run's commit.
    if (*workspace_.source != workspace_.root() / "source") revision_ = read_revision(*workspace_.source);
    if (auto failed = pull_image()) return *failed;
    workspace_.folder(job_folder_.filename().string());
    workspace_.folder(inputs_folder_.filename().string());
    if (job_.has_inputs) {
      doing = "fetch the job's inputs";
      enter("inputs");
      const auto fetch = [&] { download_inputs(session_.control, target_, inputs_folder_); };
      if (!session_.control.unless_stopped(stop_.get_token(), fetch)) return report;
    }
    const ArtifactChoice artifacts(job_.work.artifacts, job_folder_, *workspace_.source);
    const ArtifactChoice evidence(job_.work.keep, job_folder_, *workspace_.source);
    std::optional<reuse::JobSighting> sighting;
    if (!job_.work.reuse.is_null() && !job_.leg.helper)
      sighting.emplace(job_.work, *workspace_.source, !session_.terms.source.commit.empty(), image_);
    doing = "start the job's container";
    if (!start_container()) return report;
    doing = "run the job";
    const auto failed_setup = run_setup();
    report = failed_setup ? *failed_setup : run_steps();
    container_.reset();
    keep_costs(report);
    doing = "keep the job's artifacts";
    if (!failed_setup) keep_artifacts(artifacts, report);
    keep_evidence(evidence, report);
    if (sighting) report.details["seen"] = sighting->confirmed();
  } catch (const SessionOver&) {
    throw;
  } catch (const std::exception& error) {
    container_.reset();
    fail(report, doing, error);
  }
  return report;
}

std::optional<protocol::Report> Attempt::prepare_source() {
  if (workspace_.source) return std::nullopt;
  const Source& source = session_.terms.source;
  const fs::path empty = workspace_.folder("source");
  fs::path folder = session_.options.source.empty() ? fs::path(source.directory) : session_.options.source;
  const Values variables = runner_variables(session_.terms.pool_secrets);
  if (folder.empty() && !source.repository.empty() && !source.commit.empty()) {
    remove_tree(empty);  // what an earlier job's checkout left when it failed
    folder = workspace_.folder("source");
    if (auto failed = check_out(source, job_.work.checkout, folder, variables, preparer())) return failed;
  } else {
    if (folder.empty()) folder = empty;
    if (!fs::is_directory(folder)) throw InputError(fmt::format("the source directory {} is gone", folder.string()));
    if (auto failed = complete_checkout(job_.work.checkout, fs::absolute(folder), variables, preparer())) return failed;
  }
  workspace_.rules = supervisor::Rules::find(folder);
  workspace_.source = fs::absolute(folder);
  return std::nullopt;
}

std::optional<protocol::Report> Attempt::pull_image() {
  if (job_.work.container.image.empty()) return std::nullopt;
  auto pulled = workspace_.images.get(job_.work.container, runner_variables(session_.terms.pool_secrets), preparer());
  if (auto* failed = std::get_if<protocol::Report>(&pulled)) return *failed;
  image_ = std::get<container::Image>(pulled);
  return std::nullopt;
}

bool Attempt::start_container() {
  if (!image_) return true;
  enter("container");
  const auto began = Clock::now();
  container_.emplace(workspace_.images.engine(),
                     container::JobContainer::Settings{.container = job_.work.container,
                                                       .image = *image_,
                                                       .session_folder = workspace_.root(),
                                                       .source = *workspace_.source,
                                                       .gpus = job_.resources.gpus > 0,
                                                       .variables = inherited_variables(session_, job_)});
  const bool started = container_->start(stop_.get_token());
  if (!started) container_.reset();
  setup_seconds_ += std::chrono::duration<double>(Clock::now() - began).count();
  return started;
}

// What it installs in a container goes with that, so there it runs for every job.
std::optional<protocol::Report> Attempt::run_setup() {
  const std::string& setup = job_.work.setup;
  if (setup.empty()) return std::nullopt;
  if (const auto done = workspace_.setups_done.find(setup); !container_ && done != workspace_.setups_done.end()) {
    inventory_ = done->second;
    return std::nullopt;
  }
  // What setup builds must outlast its first job, whose own folder must still be empty.
  Stage stage = scripts("setup", {{"setup", setup}}, workspace_.folder("setup"));
  auto failed = unless_passed(supervise(Phase::setup, std::move(stage)).report);
  if (!failed && !container_) workspace_.setups_done[setup] = inventory_;
  if (failed && failed->cause == Cause::timeout) failed->evidence = "`setup` was " + failed->evidence;
  workspace_.setup_secrets = secrets();
  return failed;
}

protocol::Report Attempt::run_steps() {
  Stage stage = scripts("script", job_.work.steps, job_folder_);
  stage.compiles = compile_settings(session_, job_, resources());
  stage.compiles->desk.session_folder = workspace_.root();
  stage.compiles->desk.source_folder = *workspace_.source;
  stage.compiles->desk.secrets = secrets();
  // With `resume` the cap is nothing to warn of.
  const bool fears_cap = session_.cap && job_.leg.number >= job_.work.resume;
  costs_.begin({.target = target_,
                .folders = {costs_folder_, job_folder_, *workspace_.source, workspace_.root()},
                .secrets = secrets(),
                .helper = job_.leg.helper,
                .usual = job_.usual,
                .spent = job_.leg.spent,
                .deadline = fears_cap ? std::optional(*session_.cap - session_.terms.grace) : std::nullopt,
                .warn = [this](const std::string& warning) { warn(warning); }});
  StageResult steps = supervise(Phase::steps, std::move(stage));
  // A cancel stands, even where the desk ended the steps at the same moment.
  if (stop_.stop_requested()) steps.nothing_left = false;
  if (end_leg(job_, steps)) log_.say(steps.report.evidence);
  return steps.report;
}

// A job that was told to stop keeps what its heartbeats carried.
void Attempt::keep_costs(protocol::Report& report) {
  session_.control.unless_stopped(stop_.get_token(), [&] { costs_.finish(session_.control); });
  costs_.name_failed_tests(report);
  const auto share = costs_.share_compiled() ? costs_.share_compiled() : counter_.share_done();
  project_whole_build(job_, share, report);
}

// A failed job keeps what it has: that is when a test report or a half-filled cache is wanted most.
void Attempt::keep_artifacts(const ArtifactChoice& choice, protocol::Report& report) {
  if (job_.work.artifacts.empty() || report.state == State::cancelled || report.goes_on) return;
  enter("artifacts");
  const ArtifactChoice::Result chosen = choice.choose();
  for (const auto& warning : chosen.warnings) warn(warning);
  if (report.state == State::passed) std::ranges::for_each(chosen.gaps, [&](const auto& gap) { warn(gap); });
  const auto upload = [&] { upload_artifacts(session_.control, target_, chosen.files); };
  const bool whole = session_.control.unless_stopped(stop_.get_token(), upload);
  report.details["artifact_count"] = chosen.files.size();
  if (!whole && report.state == State::passed) report.state = State::cancelled;
  if (job_.work.check.is_null() || report.state != State::passed) return;
  enter("check");
  for (const std::string& breach : check_artifacts(job_, chosen.files, workspace_.folder("check"), report)) {
    log_.say(breach);
    if (session_.echo) session_.echo->say(breach);
  }
}

void Attempt::keep_evidence(const ArtifactChoice& choice, const protocol::Report& report) {
  if (job_.work.keep.empty() || report.state != State::failed || report.goes_on) return;
  enter("artifacts");
  // Globs name every log that might help, so one that matches nothing is no news.
  const std::vector<KeptFile> files = choice.choose().files;
  session_.control.unless_stopped(stop_.get_token(), [&] { upload_artifacts(session_.control, target_, files); });
}

// Only the daemon cancels. A job that ended because its runner is going should run again elsewhere.
void Attempt::explain_stop(protocol::Report& report) {
  if (heartbeat_.cancelled()) return;
  report.state = State::failed;
  report.cause = Cause::runner_lost;
  report.retry = true;
  report.evidence = "the runner told its agent to stop";
  report.advice = "The runner was shut down, preempted or cancelled at its provider. An unchanged rerun should pass.";
}

void Attempt::fail(protocol::Report& report, std::string_view doing, const std::exception& error) {
  const std::string evidence = fmt::format("cannot {}: {}", doing, display_text(error.what()));
  log_.say(evidence);
  // The job's own failure is the one to explain.
  if (report.state == State::failed) return warn(evidence);
  report.state = State::failed;
  report.cause = is_disk_full(error) ? Cause::disk_full : Cause::unknown;
  report.evidence = evidence;
  report.advice = is_disk_full(error) ? supervisor::general_advice(Cause::disk_full)
                                      : "This failed in weft's agent, outside the job's own commands.";
}

Resources Attempt::resources() const {
  Resources has = job_resources(session_, job_);
  if (!container_) return has;
  // The container's `options` may allow less than the machine has.
  const Resources allowed = container_->resources();
  if (allowed.cpus < session_.runner.cpus) has.cpus = std::min(has.cpus, allowed.cpus);
  if (allowed.memory < session_.runner.memory) has.memory = std::min(has.memory, allowed.memory);
  return has;
}

std::vector<std::string> Attempt::secrets() const {
  std::vector<std::string> all = job_secrets(session_, job_);
  for (const auto& secret : workspace_.setup_secrets) {
    if (std::ranges::count(all, secret) == 0) all.push_back(secret);
  }
  return all;
}

Stage Attempt::scripts(const std::string& kind, const std::vector<Step>& steps, const fs::path& job_folder) {
  Stage stage{.shell = job_.work.shell,
              .script_stem = workspace_.root() / kind,
              .variables = container_ ? container_->variables(job_.work.secrets) : inherited_variables(session_, job_),
              .directory = *workspace_.source};
  for (const Step& step : steps) stage.commands.push_back({step.name, step.run});
  const JobFolders folders{*workspace_.source, job_folder, inputs_folder_,
                           workspace_.folder(costs_folder_.filename().string()), workspace_.folder("shared")};
  for (auto& variable : job_variables(job_, resources().cpus, folders)) stage.variables.push_back(std::move(variable));
  return stage;
}

Preparer Attempt::preparer() {
  return {[this](Stage stage) { return supervise(Phase::preparation, std::move(stage)).report; },
          [this](const std::string& warning) { warn(warning); }, stop_.get_token()};
}

supervisor::Settings Attempt::settings(Phase phase) {
  supervisor::Settings settings;
  settings.sink = [this](supervisor::Stream, std::string_view bytes) {
    log_.write(bytes);
    counter_.see(bytes);
    if (session_.echo) session_.echo->write(bytes);
  };
  settings.secrets = secrets();
  if (phase != Phase::preparation) apply_limits(job_.work, settings);
  if (session_.cap) {
    settings.deadline = *session_.cap - session_.terms.grace;
    // The other half is for the uploads.
    settings.kill_by = *session_.cap - session_.terms.grace / 2;
  }
  if (phase == Phase::steps && settings.timeout)
    settings.timeout = std::max(*settings.timeout - job_.leg.spent, Duration(1));
  settings.keep_background = phase == Phase::setup;
  settings.rules = workspace_.rules;
  settings.job_directory = phase == Phase::steps ? job_folder_ : workspace_.root();
  if (phase == Phase::steps) {
    settings.usual = job_.usual;
    settings.passed_fingerprint = job_.passed_fingerprint;
    settings.makes_fingerprint = !job_.leg.helper;
  }
  settings.sample_interval = std::max(session_.terms.heartbeat, Duration(100));
  const double earlier = std::chrono::duration<double>(Clock::now() - began_ + job_.leg.spent).count();
  settings.on_sample = [this, earlier](protocol::Sample sample) {
    sample.seconds += earlier;
    sample.cpu_seconds += earlier_cpu_seconds_;
    heartbeat_.add_sample(sample);
  };
  settings.on_warning = [this](const std::string& warning) { warn(warning); };
  return settings;
}

StageResult Attempt::supervise(Phase phase, Stage stage) {
  std::vector<int64_t> offsets;
  const int64_t first_offset = log_.size();
  stage.settings = settings(phase);
  stage.on_command = [&](const std::string& name) {
    enter(name);
    offsets.push_back(log_.size());
  };
  const std::stop_token stop = stop_.get_token();
  StageResult result = container_ ? container_->run(stage, stop) : run_stage(std::move(stage), stop);
  protocol::Report& report = result.report;
  if (Json& offset = report.details["evidence_offset"]; !offset.is_null())
    offset = offset.get<int64_t>() + first_offset;
  for (const Json& warning : report.details["warnings"]) warn(warning);
  for (Json& item : member_or(report.details, "inventory", Json::array())) inventory_.push_back(std::move(item));
  earlier_cpu_seconds_ += report.cpu_seconds;
  if (phase != Phase::steps) setup_seconds_ += std::exchange(report.seconds, 0);
  Json& steps = report.details["steps"];
  for (size_t at = 0; at < std::min(steps.size(), offsets.size()); ++at) steps[at]["offset"] = offsets[at];
  return result;
}

void Attempt::enter(const std::string& step) {
  {
    const std::lock_guard lock(progress_mutex_);
    if (std::exchange(step_, step) == step) return;
  }
  heartbeat_.beat_soon();
}

void Attempt::warn(const std::string& warning) {
  {
    const std::lock_guard lock(progress_mutex_);
    if (warnings_.size() >= kMostWarnings || std::ranges::count(warnings_, warning) > 0) return;
    warnings_.push_back(warning);
  }
  if (session_.echo) session_.echo->say(warning);
  heartbeat_.beat_soon();
}

Json Attempt::progress(Channel& channel) {
  Json progress = costs_.progress(channel);
  const std::lock_guard lock(progress_mutex_);
  progress["step"] = step_;
  progress["warnings"] = warnings_;
  return progress;
}

}  // namespace weft::client::agent
