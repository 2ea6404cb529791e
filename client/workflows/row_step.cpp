// exec and agent: `weft exec` or `weft run --here`, between what earlier jobs left and what this one leaves.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/display/console.hpp"
#include "client/results/folder.hpp"
#include "client/workflows/provider.hpp"
#include "client/workflows/receipts.hpp"
#include "client/workflows/step.hpp"
#include "common/compile_counts.hpp"
#include "common/shell.hpp"
#include "common/text.hpp"
#include "runners/supervisor/program.hpp"

namespace weft::client::workflows {
namespace {

void add_options(const std::string& line, const Command& command, Arguments& arguments) {
  std::map<std::string, bool> takes_value;
  std::vector<std::string> known;
  for (const Option& option : command.options) {
    if (option.names.starts_with("--")) takes_value[known.emplace_back(option.names)] = !option.value.empty();
  }
  const std::vector<std::string> words = command_words(line, "the input options");
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string name = words[at].substr(0, words[at].find('='));
    if (!takes_value.contains(name))
      throw InputError(fmt::format("the input options has {}; {}", quote(name), suggest(name, known)));
    std::string value = words[at].substr(std::min(name.size() + 1, words[at].size()));
    if (takes_value[name] && name == words[at]) {
      if (++at == words.size()) throw InputError(fmt::format("in the input options, {} needs a value", name));
      value = words[at];
    }
    arguments.given[name.substr(2)].push_back(value);
  }
}

Arguments exec_arguments(const Step& step) {
  Arguments arguments{
      .given = {{"task", {step.input("task")}}},
      .rest = supervisor::shell_arguments(step.input("shell"), step.input("exec"), step.file("script"))};
  for (const auto& [axis, value] : step.matrix()) arguments.given["matrix"].push_back(axis + "=" + value);
  return arguments;
}

Arguments agent_arguments(const Ticket& ticket) {
  Arguments arguments = ticket.arguments();
  arguments.given["here"] = {"true"};
  arguments.given["job"] = {ticket.jobs};
  return arguments;
}

int run_row(const Step& step) {
  const auto ticket = step.ticket();
  Arguments arguments = ticket ? agent_arguments(*ticket) : exec_arguments(step);
  arguments.given["results"] = {step.downloaded().string()};
  arguments.given["history"] = {step.history().string()};
  if (step.keeps_compiles()) arguments.given["cache"] = {step.store().string()};
  if (!step.input("until").empty()) arguments.given["until"] = {step.input("until")};
  const std::vector<Command> commands = all_commands();
  const Command& command = *std::ranges::find(commands, ticket ? "run" : "exec", &Command::name);
  add_options(step.input("options"), command, arguments);
  if (const std::string folder = step.input("directory"); !ticket && !folder.empty()) {
    if (!fs::is_directory(folder))
      throw InputError("the input working-directory is " + quote(folder) + ", which is no folder");
    fs::current_path(folder);
  }
  return command.run(arguments);
}

bool ended_in_an_earlier_leg(const Step& step) {
  bool ended = false;
  for (const Receipt& receipt : read_receipts(step.downloaded())) {
    if (receipt.row == step.row_key() && receipt.leg < step.number("leg")) ended = !receipt.unfinished;
  }
  return ended;
}

std::set<fs::path> result_places(const fs::path& folder) {
  std::set<fs::path> all;
  for (const auto& [job, places] : results::find_results(folder)) {
    for (const auto& [stamp, place] : places) all.insert(place);
  }
  return all;
}

struct RowOutcome {
  bool compiled = false;
  bool unfinished = false;
};

/// Moves the results that are not `earlier` to where the provider takes them from.
RowOutcome hand_in(const Step& step, const std::set<fs::path>& earlier) {
  RowOutcome outcome;
  for (const fs::path& place : result_places(step.downloaded())) {
    if (earlier.contains(place)) continue;
    const fs::path job = step.to_upload() / place.parent_path().filename();
    fs::create_directories(job);
    fs::rename(place, job / place.filename());
    const fs::path file = job / place.filename() / results::kRecordFile;
    if (!fs::exists(file)) continue;
    const results::Record record = results::record_from_text(read_file(file));
    outcome.compiled |= compile_counts_from_json(member_or(record.report.details, "compiles", Json())).compiled > 0;
    outcome.unfinished |= record.unfinished;
  }
  return outcome;
}

// Under any other event, such as pull_request_target, a fork's code may be running with the base branch's cache.
bool may_write_cache() {
  static const std::set<std::string> events{"push",        "pull_request", "schedule", "workflow_dispatch",
                                            "merge_group", "release"};
  return events.contains(environment("GITHUB_EVENT_NAME").value_or(""));
}

}  // namespace

int perform_row(const Step& step) {
  if (ended_in_an_earlier_leg(step)) {
    notice("an earlier leg brought this row to its end");
    return kExitPassed;
  }
  const std::set<fs::path> earlier = result_places(step.downloaded());
  const int code = run_row(step);
  const RowOutcome outcome = hand_in(step, earlier);
  // The script of exec may exit with 75 by itself.
  const bool unfinished = code == kExitUnfinished && (outcome.unfinished || step.ticket());
  write_receipt(step.to_upload(), {.task = key_of(step.input("task")),
                                   .row = step.row_key(),
                                   .rows = step.number("rows"),
                                   .leg = step.number("leg"),
                                   .unfinished = unfinished,
                                   .time = wall_clock().time_since_epoch().count()});
  if (outcome.compiled && may_write_cache()) set_variable("save", "store");
  // Of a matrix's rows, GitHub keeps the last output that is not empty.
  if (code == kExitPassed) set_output("built", "true");
  if (unfinished) set_output("unfinished", "true");
  // With no leg to follow, the job stays red, and the provider's re-run goes on from the stored compiles.
  return unfinished && step.number("leg") > 0 ? kExitPassed : code;
}

}  // namespace weft::client::workflows
