#include "runners/supervisor/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "runners/supervisor/facts.hpp"
#include "runners/supervisor/linger.hpp"
#include "runners/supervisor/nesting.hpp"
#include "runners/supervisor/output.hpp"
#include "runners/supervisor/process/machine.hpp"
#include "runners/supervisor/process/tree.hpp"
#include "runners/supervisor/watch.hpp"

namespace weft::supervisor {
namespace {

using namespace std::chrono_literals;

/// A process in the kernel, or of another user, can outlast SIGKILL.
constexpr Duration kKillTime = 5s;

Duration time_until(Clock::time_point moment) { return std::chrono::ceil<Duration>(moment - Clock::now()); }
double seconds_since(Clock::time_point moment) { return std::chrono::duration<double>(Clock::now() - moment).count(); }

}  // namespace

class Supervisor::Job {
 public:
  explicit Job(Settings given) : settings(std::move(given)) {}

  bool run(Program program, std::string_view name) {
    if (cancelled && outcome.state == State::passed) {
      outcome.state = State::cancelled;
      outcome.exit_code = kExitEndedByWeft;
    }
    if (outcome.state != State::passed) return false;
    if (!outcome.steps.empty()) output.scanner().forget(watch.may_be_nested());
    program.environment.emplace_back(kNestedReportsVariable, nested_reports_.string());
    const auto began = Clock::now();
    memory_kills_before_ = memory_kills();
    watch.begin_step(program);
    try {
      tree.start(program);
      supervise();
    } catch (const StartError& error) {
      facts_.exit = {error.exit_code()};
      facts_.ended_by_weft = {Cause::toolchain, false, output.secrets().mask(error.what()),
                              "Install the program on the runner, or correct its name, its permissions or PATH."};
    }
    outcome.steps.push_back({std::string(name), seconds_since(began), facts_.exit.code});
    outcome.seconds = seconds_since(started_);
    outcome.exit_code = facts_.exit.code;
    if (outcome.exit_code != 0 && outcome.state == State::passed) outcome.state = State::failed;
    take_nested();
    return outcome.state == State::passed;
  }

  Outcome finish() {
    // Before the tree's end frees its temporary files.
    if (outcome.state == State::failed) facts_.full_disk = watch.full_disk();
    tree.seal();
    if (!tree.empty()) deal_with_leftovers();
    tree.drain();
    output.finish();
    const auto [cpu_seconds, largest_process] = tree.totals();
    outcome.cpu_seconds = std::max(outcome.cpu_seconds, cpu_seconds);
    outcome.peak_memory_bytes = std::max(outcome.peak_memory_bytes, largest_process);
    if (outcome.state == State::failed || watch.may_be_nested()) conclude(output.read_log());
    if (outcome.state == State::passed && settings.makes_fingerprint) outcome.fingerprint = output.fingerprint();
    outcome.inventory = output.inventory();
    return std::move(outcome);
  }

  Settings settings;
  Outcome outcome;
  Output output{settings};
  Tree tree{settings.merged, [this](Channel channel, std::string_view bytes) { output.take(channel, bytes); }};
  Watch watch{settings, tree, output, outcome};
  std::atomic<bool> cancelled{false};

 private:
  // Returns whether the sink had no room.
  bool pump(Clock::time_point until) {
    const bool held_up = settings.sink_ready && !settings.sink_ready();
    tree.wait(held_up ? 0ms : time_until(until), !held_up);
    return held_up;
  }

  void supervise() {
    bool held_up = false;
    while (!tree.exit() && !cancelled && !facts_.ended_by_weft) {
      held_up = pump(std::min({watch.next_look(), timeout_, deadline_})) || held_up;
      if (tree.exit()) break;
      const auto now = Clock::now();
      if (now >= watch.next_look()) facts_.ended_by_weft = watch.look(std::exchange(held_up, false));
      if (!facts_.ended_by_weft && now >= std::min(timeout_, deadline_)) note_time_up(timeout_ <= deadline_);
    }
    facts_.interruption = tree.interruption();
    if (tree.exit() && !facts_.ended_by_weft) {
      facts_.exit = *tree.exit();
      tree.drain();
      return;
    }
    if (!facts_.ended_by_weft) outcome.state = State::cancelled;
    facts_.exit = {kExitEndedByWeft};
    end_tree();
  }

  void note_time_up(bool is_timeout) {
    const Cause cause = is_timeout ? Cause::timeout : Cause::session_cap;
    const std::string evidence = is_timeout ? "still running at its timeout of " + format_duration(*settings.timeout)
                                            : fmt::format("still running at the session's cap, after {}",
                                                          format_duration(from_seconds(seconds_since(started_))));
    facts_.ended_by_weft = {cause, false, evidence, general_advice(cause)};
    outcome.processes = processes_to_json(tree.inspect(), output.secrets());
  }

  void deal_with_leftovers() {
    if (outcome.state == State::passed && settings.keep_background) {
      tree.drain();
      tree.release(settings.background_outlives_us);
      return;
    }
    if (!tree_ended_) await_last_output();
    end_tree();
  }

  void await_last_output() {
    const auto began = Clock::now();
    const auto stalled = began + settings.stall.value_or(settings.default_stall);
    const std::string interruption = tree.interruption();
    Linger linger(began, interruption.empty() ? std::min({timeout_, deadline_, stalled}) : began);
    for (bool goes_on = true; goes_on && !cancelled && tree.interruption() == interruption;) {
      const int64_t taken = output.bytes_taken();
      const auto until = Clock::now() + Linger::kLookInterval;
      bool held_up = false;
      while (tree.output_open() && Clock::now() < until) held_up = pump(until) || held_up;
      if (!tree.output_open()) return;
      goes_on = linger.goes_on(tree.inspect(), held_up || output.bytes_taken() != taken, Clock::now());
    }
    if (linger.loss()) watch.warn(*linger.loss());
  }

  void end_tree() {
    if (std::exchange(tree_ended_, true)) return;
    const auto wait_for_empty = [&](Duration longest) {
      const auto until = Clock::now() + longest;
      while (!tree.empty() && Clock::now() < until) pump(std::min(until, Clock::now() + 20ms));
      return tree.empty();
    };
    tree.terminate(false);
    const Duration patience =
        settings.kill_by ? std::min(settings.patience, time_until(*settings.kill_by)) : settings.patience;
    if (wait_for_empty(patience)) return;
    if (facts_.exit.code == kExitEndedByWeft && patience == settings.patience) {
      watch.warn(fmt::format("killed {} after SIGTERM; if it needs longer to clean up, raise `kill-after`",
                             format_duration(patience)));
    }
    // Again and again, for what was forked in between.
    for (const auto limit = Clock::now() + kKillTime; Clock::now() < limit;) {
      tree.terminate(true);
      if (wait_for_empty(20ms)) return;
    }
    watch.warn("some of the job's processes could not be killed: " + describe_waits(tree.inspect()));
  }

  void take_nested() {
    nested_failure_.reset();
    for (auto& nested : take_nested_reports(nested_reports_)) {
      const auto mask = [&](std::string& text) { text = output.secrets().mask(text); };
      for (const auto& warning : nested.warnings) watch.note(warning);
      for (auto& process : nested.processes) {
        if (process.contains("command") && process["command"].is_string())
          mask(process["command"].get_ref<std::string&>());
      }
      if (nested.rescued && outcome.processes.empty()) outcome.processes = nested.processes;
      outcome.rescued = outcome.rescued || nested.rescued;
      if (!nested.diagnosis) continue;
      mask(nested.diagnosis->evidence);
      mask(nested.diagnosis->advice);
      std::ranges::for_each(nested.unfinished_tests, mask);
      nested_failure_ = std::move(nested);
    }
  }

  void conclude(LogReading log) {
    if (log.nested_rescue && watch.may_be_nested() && !std::exchange(outcome.rescued, true))
      watch.note(*log.nested_rescue);
    if (outcome.state != State::failed) return;
    outcome.unfinished_tests = log.unfinished_tests;
    outcome.failed_tests = std::move(log.failed_tests);
    // Unless the script went on and failed for a reason of its own.
    const Cause seen = log.diagnosis.cause;
    if (nested_failure_ && !facts_.ended_by_weft && facts_.exit.signal.empty() &&
        (broader_cause(seen) == Cause::unknown || seen == nested_failure_->diagnosis->cause)) {
      outcome.diagnosis = nested_failure_->diagnosis;
      outcome.diagnosis->evidence_offset = log.diagnosis.evidence_offset;
      outcome.unfinished_tests = nested_failure_->unfinished_tests;
      outcome.processes = nested_failure_->processes;
      return;
    }
    facts_.memory_kill = memory_kills() > memory_kills_before_;
    facts_.peak_memory_bytes = outcome.peak_memory_bytes;
    if (facts_.memory_kill) facts_.memory_limit_bytes = memory_limit();
    outcome.diagnosis = weigh(facts_, log);
  }

  const Clock::time_point started_ = Clock::now();
  const Clock::time_point timeout_ = settings.timeout ? started_ + *settings.timeout : Clock::time_point::max();
  const Clock::time_point deadline_ = settings.deadline.value_or(Clock::time_point::max());
  const fs::path nested_reports_ = new_nested_reports_path();
  std::optional<Outcome> nested_failure_;
  Facts facts_;
  int64_t memory_kills_before_ = 0;
  bool tree_ended_ = false;
};

Supervisor::Supervisor(Settings settings) : job_(std::make_unique<Job>(std::move(settings))) {}

Supervisor::~Supervisor() = default;

bool Supervisor::run(const Program& program, std::string_view step_name) { return job_->run(program, step_name); }

Outcome Supervisor::finish() { return job_->finish(); }

void Supervisor::cancel() {
  job_->cancelled = true;
  job_->tree.wake();
}

void Supervisor::forward_signals() { job_->tree.forward_signals(); }

void Supervisor::close_stream(Stream stream) { job_->tree.close_channel(stream == Stream::out ? 0 : 1); }

}  // namespace weft::supervisor
