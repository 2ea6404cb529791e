#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/api/run_view.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"

namespace weft::client {
namespace {

constexpr int kGateClosed = 409;

int run_gate(const Arguments& arguments) {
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

  const bool passed = verdict.at("passed").get<bool>();
  if (arguments.has("json")) {
    print_json(verdict);
  } else {
    const Console console;
    Table table({">ID", "JOB", "STATE", "CAUSE"});
    for (const Json& job : member_or(verdict, "jobs", Json::array())) {
      table.add({shown(job, "id"), shown(job, "name"), state_cell(job), shown(job, "cause")});
    }
    console.table(table);
    console.line(console.paint(fmt::format("The gate {}: {}", passed ? "passes" : "fails", shown(verdict, "detail")),
                               passed ? Colour::green : Colour::red));
  }
  return passed ? kExitPassed : kExitFailed;
}

}  // namespace

Command gate_command() {
  return {"gate",
          "Pass only if every planned job of a run passed or was allowed to fail",
          {{"RUN", "", "A run's id, or `last`", false, true},
           {"-w,--wait", "", "Wait for the run to end; without it an unfinished run fails"},
           {"--json", "", "Print the verdict as JSON"}},
          {"weft gate 12 && ./publish.sh", "weft gate \"$RUN\" --wait"},
          run_gate};
}

}  // namespace weft::client
