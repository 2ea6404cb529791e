#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/api/checkout.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"
#include "client/experiment.hpp"
#include "client/here/folders.hpp"
#include "client/here/run_here.hpp"
#include "client/reuse/sightings.hpp"
#include "client/run_source.hpp"
#include "client/run_watcher.hpp"
#include "client/submission.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

// The key makes it safe to send again where the answer is lost.
Json submit_run(Api& api, RunWatcher& watcher, const matrix::Submission& submission, const Source& source,
                const std::optional<Revision>& revision, const std::string& key) {
  Json body = matrix::submission_to_json(submission);
  if (!source.directory.empty() || !source.repository.empty()) body["source"] = source_to_json(source);
  const std::string text = dump_json(body);
  http::Request request{.method = "POST",
                        .target = "/runs",
                        .headers = {{"Content-Type", "application/json"}, {"Idempotency-Key", key}},
                        .body = text,
                        .timeout = std::chrono::minutes(2),
                        .repeatable = true};
  // In a header, since an older daemon refuses a member that it does not know.
  if (revision) request.headers.emplace_back("Weft-Revision", dump_json(revision_to_json(*revision)));
  Json run;
  watcher.insist([&] { run = api.decode(api.send(request)); });
  return run;
}

void announce_run(const Console& console, const Json& run, const std::string& label) {
  for (const Json& warning : member_or(run, "warnings", Json::array())) {
    notice("warning: " + display_text(warning.get<std::string>()));
  }
  const std::string head = fmt::format("Run {} ({}{})", shown(run, "id"), shown(run, "name"), label);
  console.line(fmt::format("{}, {}: {}", console.paint(head, Colour::bold),
                           counted(member_or<size_t>(run, "job_count", 0), "job"), shown(run, "url")));
}

int run_submit(const Arguments& arguments) {
  here::check_options(arguments);
  if (arguments.has("here")) return here::run_here(arguments);
  const bool detach = arguments.has("detach");
  const bool json = arguments.has("json");
  LocalSubmission local = read_submission(arguments);
  local.submission.cold = arguments.has("cold");
  const Experiment experiment(arguments);
  Api api = Api::connect();
  // Only a daemon that has answered once is waited for; one that is not there is an error at once.
  if (!api.is_own()) api.get("/whoami");
  // A bad second value is found before the first has run for hours.
  if (experiment.compares())
    api.post_repeatable("/plan", matrix::submission_to_json(experiment.submission(1, local.submission)));
  const Source source = choose_source(api, arguments, {experiment.submission(0, local.submission), local.folder});
  const std::string key = arguments.value("idempotency-key").value_or(random_hex(16));

  RunWatcher watcher(api, arguments, detach ? RunWatcher::OnInterrupt::leave : RunWatcher::OnInterrupt::cancel);
  const Console words = detach ? Console(stderr) : watcher.console();
  Json runs = Json::array();
  int code = kExitPassed;
  for (size_t turn = 0; turn < experiment.size() && code == kExitPassed; ++turn) {
    const auto submission = reuse::with_sightings(experiment.submission(turn, local.submission), local.folder, source);
    const Json made = submit_run(api, watcher, submission, source, read_revision(local.folder),
                                 turn == 0 ? key : fmt::format("{}-{}", key, turn));
    const auto id = made.at("id").get<int64_t>();
    if (turn > 0 && !detach) words.line("");
    announce_run(words, made, experiment.label(turn));
    if (detach && !json) Console().line(std::to_string(id));
    if (detach) {
      runs.push_back(json ? api.run(std::to_string(id)) : made);
    } else {
      runs.push_back(watcher.follow(id));
      code = watcher.was_interrupted() ? kExitFailed : exit_code_of(runs.back());
    }
  }

  const std::string next = experiment.next_command(runs[0]);
  if (runs.size() < experiment.size()) {
    words.line(fmt::format("Stopped after {} of {} runs", runs.size(), experiment.size()));
  } else if (!next.empty()) {
    words.line(fmt::format("\nCompare them with `{}`", next));
  }
  if (json && !experiment.was_asked_for()) print_json(runs[0]);
  if (json && experiment.was_asked_for()) print_json({{"runs", runs}, {"compare", next.empty() ? Json() : Json(next)}});
  return code;
}

}  // namespace

Command run_command() {
  std::vector<Option> options = submission_options();
  for (auto& option : source_options()) options.push_back(std::move(option));
  options.insert(
      options.end(),
      {{"-d,--detach", "", "Print the run's id and do not wait"},
       {"--cold", "", "Reuse no job, and read nothing that an earlier run put in the compile store"},
       {"--ab", "NAME=A,B", "Run with each of a parameter's two values in turn, to compare them"},
       {"--repeat", "N", "Run N times; with --ab, N times for each value"},
       {"--idempotency-key", "KEY", "A second submission with this key joins the first one's run"},
       {"--json", "", "Print the run as JSON; progress goes to standard error"},
       {"--here", "", "Run the jobs in this process, with no daemon. The options below go with it"},
       {"--job", "NAMES", "Only these jobs, as a matrix row's `jobs` has them; inputs come from --results", true}});
  for (auto& option : here::folder_options()) options.push_back(std::move(option));
  return {"run",
          "Submit a spec and show its progress; Ctrl-C cancels the run",
          options,
          {"weft run", "weft run ci/weft.yml -p lto=off --where python=3.12", "id=$(weft run --detach)",
           "weft run --ab lto=on,off --repeat 3", "weft run --here --results results --cache store"},
          run_submit};
}

}  // namespace weft::client
