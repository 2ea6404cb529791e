#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "client/command.hpp"
#include "client/exec/execution_upload.hpp"
#include "client/exec/passthrough.hpp"
#include "client/exec/provider_notes.hpp"
#include "client/exec/recording.hpp"
#include "common/text.hpp"
#include "runners/supervisor/diagnosis/lines.hpp"
#include "runners/supervisor/diagnosis/rules.hpp"
#include "runners/supervisor/masker.hpp"
#include "runners/supervisor/nesting.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace weft::client {
namespace {

using supervisor::Stream;

constexpr int kExitAfterSigint = 130;
constexpr int kExitAfterSigpipe = 141;

std::optional<Duration> exec_limit(const Arguments& arguments, const std::string& name) {
  const auto text = arguments.value(name);
  if (!text) return std::nullopt;
  const Duration limit = parse_duration(*text, {"--" + name});
  if (limit <= Duration(0))
    throw InputError({"--" + name}, quote(*text) + " is no time at all; give a limit such as 10m");
  return limit;
}

supervisor::Settings exec_settings(const Arguments& arguments) {
  supervisor::Settings settings;
  settings.merged = exec::streams_are_one();
  settings.secrets = supervisor::secret_values(supervisor::own_environment(), arguments.values("secret"));
  settings.timeout = exec_limit(arguments, "timeout");
  settings.stall = exec_limit(arguments, "stall");
  settings.patience = exec_limit(arguments, "kill-after").value_or(settings.patience);
  settings.usual = exec_limit(arguments, "usual").value_or(Duration(0));
  settings.rescue = arguments.values("rescue");
  settings.keep_background = arguments.has("keep-background");
  settings.background_outlives_us = settings.keep_background;
  settings.rules = supervisor::Rules::find(".", arguments.values("rules"));
  return settings;
}

void write_exec_report(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw InputError({"--report"}, fmt::format("cannot write {}: {}", quote(path), std::strerror(errno)));
  }
}

// Opening such a path again would empty the log that the stream leads to.
std::optional<Stream> stream_named(const std::string& path) {
  std::error_code absent;
  if (path == "/dev/stdout") return Stream::out;
  if (path == "/dev/stderr" || fs::equivalent(path, "/dev/stderr", absent)) return Stream::err;
  return fs::equivalent(path, "/dev/stdout", absent) ? std::optional(Stream::out) : std::nullopt;
}

// So that a wrong path does not cost a build, and an old report is not taken for new. A FIFO's reader would take this
// for the report.
void empty_exec_report(const std::string& path) {
  std::error_code absent;
  if (!stream_named(path) && !fs::is_fifo(path, absent)) write_exec_report(path, "");
}

/// The command's output and weft's own words, which start on a line of their own.
class ExecConsole {
 public:
  explicit ExecConsole(bool merged) : errors_(merged ? Stream::out : Stream::err) {}

  void pass(Stream stream, std::string_view bytes) {
    if (bytes.empty()) return;
    streams.write(stream, bytes);
    if (stream == errors_) in_line_ = bytes.back() != '\n';
  }
  void write_lines(const std::string& lines) {
    if (!lines.empty()) pass(errors_, in_line_ ? '\n' + lines : lines);
  }
  void say(const std::string& text) {
    for (const auto& line : split(exec::without_provider_commands(text), '\n')) {
      if (!line.empty()) write_lines("weft: " + line + '\n');
    }
  }
  void write_report(const std::string& path, const std::string& text) {
    const auto stream = stream_named(path);
    if (!stream) return write_exec_report(path, text);
    *stream == Stream::err || errors_ == Stream::out ? write_lines(text) : pass(Stream::out, text);
  }

  exec::Passthrough streams;

 private:
  Stream errors_;
  bool in_line_ = false;
};

supervisor::Outcome supervise_command(const Arguments& arguments, supervisor::Settings settings, ExecConsole& console,
                                      std::optional<exec::ExecutionUpload>& upload, exec::Recording& recording) {
  std::optional<supervisor::Supervisor> job;
  settings.sink = [&](Stream stream, std::string_view bytes) {
    console.pass(stream, bytes);
    if (upload) upload->keep(bytes);
    recording.keep(bytes);
  };
  settings.sink_ready = [&] {
    for (const Stream stream : {Stream::out, Stream::err}) {
      if (console.streams.error(stream) != 0) job->close_stream(stream);
    }
    return console.streams.has_room();
  };
  settings.on_warning = [&](const std::string& warning) { console.say(warning); };
  Values variables = supervisor::job_environment();
  recording.begin(settings, variables);
  job.emplace(std::move(settings));
  const std::stop_callback end_early(recording.nothing_left(), [&] { job->cancel(); });
  job->forward_signals();
  job->run({arguments.rest, variables, {}, true});
  return job->finish();
}

int run_exec(const Arguments& arguments) {
  if (arguments.rest.empty()) throw InputError("exec needs a command, as in `weft exec -- make`");
  const supervisor::Settings settings = exec_settings(arguments);
  const supervisor::Secrets secrets(settings.secrets);
  const std::string program = secrets.mask(fs::path(arguments.rest[0]).filename().string());
  const exec::ExecutionName name{arguments.value("name").value_or(""), arguments.value("task").value_or(program),
                                 arguments.pairs("matrix")};
  const auto report_path = arguments.value("report");
  if (report_path) empty_exec_report(*report_path);
  exec::Recording recording(here::folders_from(arguments), exec::job_in_results(arguments, secrets));
  // Inside a job, the supervisor above reports.
  std::optional<exec::ExecutionUpload> upload;
  if (!environment("WEFT_URL").value_or("").empty() && !environment(supervisor::kNestedReportsVariable))
    upload.emplace();

  exec::use_binary_streams();
  exec::ignore_broken_pipes();
  ExecConsole console(settings.merged);
  const auto restore_terminal = exec::remember_terminal();
  supervisor::Outcome outcome = supervise_command(arguments, settings, console, upload, recording);
  // A command that ended by itself may have meant its changes, as `stty` does.
  if (outcome.exit_code == supervisor::kExitEndedByWeft || outcome.exit_code > 128) restore_terminal();
  exec::restore_signals();

  const bool unfinished = recording.ran_out_of_time(outcome);
  int code = unfinished ? kExitUnfinished : outcome.exit_code;
  const auto complain = [&](const std::string& problem) {
    console.say(problem);
    if (code == kExitPassed) code = kExitFailed;
  };
  try {
    recording.finish(outcome, [&](const std::string& words) { console.say(words); });
  } catch (const std::exception& error) {
    complain("its result was not kept: " + display_text(error.what()));
  }
  // As in `weft exec -- yes | head`, which a shell does not remark on either.
  const bool reader_left = console.streams.error(Stream::out) == EPIPE && code == kExitAfterSigpipe;
  if (!reader_left && !unfinished) console.say(explain(outcome));
  try {
    if (report_path) console.write_report(*report_path, dump_json(to_json(outcome), 2) + '\n');
  } catch (const InputError& error) {
    complain(error.what());
  }
  if (!supervisor::report_to_outer_supervisor(outcome) && !unfinished) {
    console.write_lines(
        exec::notify_provider(outcome, supervisor::evidence_text(secrets.mask(join(arguments.rest, " ")))));
  }
  if (upload) console.say(upload->send(name, outcome));
  // A reader that has stopped must not keep a command alive that was told to end.
  console.streams.flush(code == supervisor::kExitEndedByWeft || code == kExitAfterSigint || code == kExitTerminated);
  if (const int error = console.streams.error(Stream::out); error != 0 && error != EPIPE) {
    complain(fmt::format("cannot write to standard output: {}", std::strerror(error)));
    console.streams.flush(true);
  }
  return code;
}

}  // namespace

Command exec_command() {
  std::vector<Option> options{
      {"--timeout", "D", "End it after this long"},
      {"--stall", "D", "End it after this long with no output, CPU or I/O (default 10m)"},
      {"--kill-after", "D", "When weft ends it, the time for its traps between SIGTERM and SIGKILL (default 2s)"},
      {"--rescue", "PROGRAM", "A log forwarder whose full pipe may be drained, besides rattler-build", true},
      {"--report", "FILE", "Write the outcome there as JSON"},
      {"--secret", "NAME", "Mask this variable's value too", true},
      {"--rules", "FILE", "More rules for the diagnosis", true},
      {"--usual", "D", "Warn at three times this duration"},
      {"--keep-background", "", "Leave its background processes running if it passes"},
      {"--name", "NAME", "For the daemon at WEFT_URL: the run's name (default: the workflow's)"},
      {"--task", "NAME", "The task's name in results and history (default: the program's)"},
      {"--matrix", "AXIS=V", "A value that tells this job from its siblings", true}};
  for (auto& option : here::folder_options()) options.push_back(std::move(option));
  return {
      "exec",
      "Supervise one command, in any CI: end stalls, mask secrets, say why it failed",
      options,
      {"weft exec -- rattler-build build -r recipe", "weft exec --timeout 2h --stall 5m --report report.json -- ctest",
       "weft exec --results results --cache store --until 5h30m --matrix cuda=13 -- ./build.sh"},
      run_exec,
      true};
}

}  // namespace weft::client
