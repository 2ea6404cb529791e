#include "client/agent/attempt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <utility>

#include "client/agent/leg_ending.hpp"
#include "client/agent/transfers.hpp"
#include "client/agent/variables.hpp"
#include "client/api/checkout.hpp"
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
      job_folder_(workspace.unused_path("job")),
      inputs_folder_(workspace.unused_path("inputs")),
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
    workspace_.folder(job_folder_.filename().string());
    workspace_.folder(inputs_folder_.filename().string());
    if (job_.has_inputs) {
      doing = "fetch the job's inputs";
      enter("inputs");
      const auto fetch = [&] { download_inputs(session_.control, target_, inputs_folder_); };
      if (!session_.control.unless_stopped(stop_.get_token(), fetch)) return report;
    }
    doing = "run the job";
    const ArtifactChoice artifacts(job_.work.artifacts, job_folder_, *workspace_.source);
    if (auto failed = run_setup()) return *failed;
    report = run_steps();
    keep_costs(report);
    doing = "keep the job's artifacts";
    keep_artifacts(artifacts, report);
  } catch (const SessionOver&) {
    throw;
  } catch (const std::exception& error) {
    compiles_.reset();
    fail(report, doing, error);
  }
  return report;
}

std::optional<protocol::Report> Attempt::prepare_source() {
  if (workspace_.source) return std::nullopt;
  const Source& source = session_.terms.source;
  const fs::path empty = workspace_.folder("source");
  fs::path folder = session_.options.source.empty() ? fs::path(source.directory) : session_.options.source;
  if (folder.empty() && !source.repository.empty() && !source.commit.empty()) {
    Values variables = runner_variables(session_, {});
    variables.emplace_back("GIT_TERMINAL_PROMPT", "0");
    variables.emplace_back("GIT_LFS_SKIP_SMUDGE", "1");
    variables.emplace_back("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
    std::vector<NamedProgram> programs;
    for (auto& command : checkout_commands(source))
      programs.push_back({"checkout", {std::move(command), variables, empty}});
    if (auto failed = unless_passed(supervise(Phase::checkout, programs))) {
      remove_tree(empty);
      if (failed->state == State::failed) failed->evidence = "the checkout failed: " + failed->evidence;
      return failed;
    }
  }
  if (folder.empty()) folder = empty;
  if (!fs::is_directory(folder)) throw InputError(fmt::format("the source directory {} is gone", folder.string()));
  workspace_.rules = supervisor::Rules::find(folder);
  workspace_.source = fs::absolute(folder);
  return std::nullopt;
}

std::optional<protocol::Report> Attempt::run_setup() {
  const std::string& setup = job_.work.setup;
  if (setup.empty() || workspace_.setups_done.contains(setup)) return std::nullopt;
  // What setup builds must outlast its first job, whose own folder must still be empty.
  Values variables = this->variables(workspace_.folder("setup"));
  auto failed = unless_passed(supervise(Phase::setup, {script("setup", setup, variables)}));
  if (!failed) workspace_.setups_done.insert(setup);
  if (failed && failed->cause == Cause::timeout) failed->evidence = "`setup` was " + failed->evidence;
  workspace_.setup_secrets = secrets();
  return failed;
}

protocol::Report Attempt::run_steps() {
  Values variables = this->variables(job_folder_);
  compiles_.emplace(
      session_, workspace_, job_, variables, secrets(), [this](const std::string& text) { warn(text); }, nothing_left_);
  std::vector<NamedProgram> programs;
  programs.reserve(job_.work.steps.size());
  for (const Step& step : job_.work.steps) programs.push_back(script(step.name, step.run, variables));
  // With `resume` the cap is nothing to warn of.
  const bool fears_cap = session_.cap && job_.leg.number >= job_.work.resume;
  if (!job_.leg.helper) {
    costs_.begin({.target = target_,
                  .folders = {costs_folder_, job_folder_, *workspace_.source, workspace_.root()},
                  .secrets = secrets(),
                  .usual = job_.usual,
                  .deadline = fears_cap ? std::optional(*session_.cap - session_.terms.grace) : std::nullopt,
                  .warn = [this](const std::string& warning) { warn(warning); }});
  }
  protocol::Report report = supervise(Phase::steps, programs);
  compiles_->finish(report, stop_.get_token());
  end_leg(report);
  compiles_.reset();
  return report;
}

void Attempt::end_leg(protocol::Report& report) {
  if (report.state == State::cancelled && nothing_left_.stop_requested() && !stop_.stop_requested()) {
    report.state = job_.leg.helper ? State::passed : State::failed;
    if (!job_.leg.helper) report.cause = Cause::session_cap;
  }
  if (job_.leg.helper || job_.work.resume == 1 || report.cause != Cause::session_cap) return;
  judge_leg(job_, compiles_->unfinished(), report);
  log_.say(report.evidence);
}

// A job that was told to stop keeps what its heartbeats carried.
void Attempt::keep_costs(protocol::Report& report) {
  session_.control.unless_stopped(stop_.get_token(), [&] { costs_.finish(session_.control); });
  if (const auto share = costs_.share_compiled(); share && report.cause == Cause::session_cap) {
    report.details["projected_seconds"] = (to_seconds(job_.leg.spent) + report.seconds) * job_.work.spread / *share;
  }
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

Values Attempt::variables(const fs::path& job_folder) {
  Values variables = job_variables(session_, job_);
  variables.emplace_back("WEFT_JOB_DIR", job_folder.string());
  variables.emplace_back("WEFT_INPUTS", inputs_folder_.string());
  if (find_value(job_.work.env, "WEFT_COSTS") == nullptr) {
    variables.emplace_back("WEFT_COSTS", workspace_.folder(costs_folder_.filename().string()).string());
  }
  variables.emplace_back("WEFT_SESSION_DIR", workspace_.folder("shared").string());
  variables.emplace_back("PWD", workspace_.source->string());
  return variables;
}

std::vector<std::string> Attempt::secrets() const {
  std::vector<std::string> all = job_secrets(session_, job_);
  for (const auto& secret : workspace_.setup_secrets) {
    if (std::ranges::count(all, secret) == 0) all.push_back(secret);
  }
  return all;
}

Attempt::NamedProgram Attempt::script(const std::string& name, const std::string& text, const Values& variables) {
  const fs::path stem = workspace_.root() / fmt::format("script-{}", ++scripts_);
  return {name, {supervisor::shell_arguments(job_.work.shell, text, stem), variables, *workspace_.source}};
}

supervisor::Settings Attempt::settings(Phase phase) {
  supervisor::Settings settings;
  settings.sink = [this](supervisor::Stream, std::string_view bytes) {
    log_.write(bytes);
    if (session_.echo) session_.echo->write(bytes);
  };
  settings.secrets = secrets();
  if (phase != Phase::checkout) {
    settings.timeout = job_.work.timeout;
    settings.stall = job_.work.stall;
    settings.rescue = job_.work.rescue;
    settings.patience = job_.work.kill_after.value_or(settings.patience);
  }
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
  if (phase == Phase::steps) settings.usual = job_.usual;
  settings.waits_elsewhere = [this] { return compiles_ && compiles_->waits_for_another(); };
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

protocol::Report Attempt::supervise(Phase phase, const std::vector<NamedProgram>& programs) {
  supervisor::Supervisor supervisor(settings(phase));
  const std::stop_callback cancel(stop_.get_token(), [&] { supervisor.cancel(); });
  const std::stop_callback end_early(nothing_left_.get_token(), [&] { supervisor.cancel(); });
  std::vector<int64_t> offsets;
  const int64_t first_offset = log_.size();
  for (const auto& [name, program] : programs) {
    enter(name);
    offsets.push_back(log_.size());
    if (!supervisor.run(program, name)) break;
  }
  supervisor::Outcome outcome = supervisor.finish();
  if (outcome.diagnosis && outcome.diagnosis->evidence_offset) *outcome.diagnosis->evidence_offset += first_offset;
  for (const auto& warning : outcome.warnings) warn(warning);
  earlier_cpu_seconds_ += outcome.cpu_seconds;
  if (phase != Phase::steps) setup_seconds_ += std::exchange(outcome.seconds, 0);
  protocol::Report report = supervisor::to_report(outcome);
  Json& steps = report.details["steps"];
  for (size_t at = 0; at < std::min(steps.size(), offsets.size()); ++at) steps[at]["offset"] = offsets[at];
  return report;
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
