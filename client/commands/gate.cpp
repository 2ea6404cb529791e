#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/api/run_view.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"
#include "client/results/history.hpp"
#include "client/results/results.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

constexpr int kGateClosed = 409;

Json ask_daemons_gate(const Arguments& arguments) {
  if (!arguments.has("RUN")) throw InputError("name a run, as in `weft gate last`, or give --results DIR");
  for (const char* name : {"expect", "commit", "param", "event", "history"}) {
    if (arguments.has(name)) throw InputError(fmt::format("--{} goes with --results", name));
  }
  Api api = Api::connect();
  const std::string run_path = fmt::format("/runs/{}", api.run_id(*arguments.value("RUN")));
  const std::string path = run_path + "/gate";
  const auto ask = [&](const std::string& query) {
    return api.decode(api.send({.target = path + query}, kGateClosed));
  };
  Json verdict = ask("");
  if (arguments.has("wait") && !has_ended(state_of(verdict))) {
    const auto look = [&] { return api.get(run_path + "?limit=0"); };
    const Json run = look();
    while (!has_ended(state_of(verdict))) api.persist([&] { verdict = ask("?wait=25"); });
    api.persist([&] { require_same_run(run, look()); });
  }
  return verdict;
}

// History that cannot be written changes no verdict.
Json judge_results(const Arguments& arguments) {
  const results::Expected expected = results::expected_from(arguments, arguments.value("RUN"));
  if (!expected.spec && !expected.count)
    throw InputError("the gate must know which jobs to expect; name the spec, or give --expect N");
  const Json run = results::read_run(*arguments.value("results"), expected);
  try {
    if (const auto history = arguments.value("history")) notice(results::add_to_history(*history, run));
  } catch (const std::exception& error) {
    notice("warning: the history was not written: " + display_text(error.what()));
  }
  return run.at("gate");
}

void print_obstacles(const Console& console, const Json& jobs) {
  const bool has_evidence = !jobs.empty() && jobs[0].contains("evidence");
  Table table = has_evidence ? Table({"JOB", "STATE", "CAUSE", "EVIDENCE"}) : Table({">ID", "JOB", "STATE", "CAUSE"});
  for (const Json& job : jobs) {
    if (has_evidence) {
      table.add({shown(job, "name"), state_cell(job), shown(job, job["problem"].is_null() ? "cause" : "problem"),
                 shown(job, job["evidence"].is_null() ? "reason" : "evidence")});
    } else {
      table.add({shown(job, "id"), shown(job, "name"), state_cell(job), shown(job, "cause")});
    }
  }
  console.table(table);
}

int run_gate(const Arguments& arguments) {
  const Json verdict = arguments.has("results") ? judge_results(arguments) : ask_daemons_gate(arguments);
  const bool passed = verdict.at("passed").get<bool>();
  if (arguments.has("json")) {
    print_json(verdict);
  } else {
    const Console console;
    print_obstacles(console, member_or(verdict, "jobs", Json::array()));
    console.line(console.paint(fmt::format("The gate {}: {}", passed ? "passes" : "fails", shown(verdict, "detail")),
                               passed ? Colour::green : Colour::red));
  }
  return passed ? kExitPassed : kExitFailed;
}

}  // namespace

Command gate_command() {
  std::vector<Option> options{{"RUN", "", "A run's id, or `last`. With --results, the spec (default: weft.yml)"},
                              {"-w,--wait", "", "Wait for the run to end; without it an unfinished run fails"},
                              {"--json", "", "Print the verdict as JSON"}};
  for (auto& option : results::results_options()) options.push_back(std::move(option));
  options.push_back({"--history", "DIR", "With --results: add the run's timings and verdicts to this folder"});
  return {"gate",
          "Pass only if every planned job of a run passed or was allowed to fail",
          options,
          {"weft gate 12 && ./publish.sh", "weft gate \"$RUN\" --wait", "weft gate --results results --history history",
           "weft gate --results results --expect 12"},
          run_gate};
}

}  // namespace weft::client
