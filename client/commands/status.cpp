#include <fmt/format.h>

#include <algorithm>

#include "client/api/api.hpp"
#include "client/api/waits.hpp"
#include "client/command.hpp"
#include "client/display/job_text.hpp"
#include "client/display/run_text.hpp"
#include "client/run_watcher.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

std::string commit_text(const Json& run) {
  const bool has_changes = !member_or<std::string>(member_or(run, "revision", Json::object()), "changes", "").empty();
  return shown(run, "commit").substr(0, 7) + (has_changes ? "+" : "");
}

int list_runs(Api& api, const Arguments& arguments) {
  const int64_t limit = arguments.number("limit").value_or(20);
  Values query{{"limit", std::to_string(std::min<int64_t>(limit, 100))}};
  for (const char* filter : {"state", "name", "repository", "branch", "since"}) {
    if (const auto value = arguments.value(filter)) query.emplace_back(filter, *value);
  }
  const Json runs = api.list("/runs" + query_string(query), "runs", limit);
  if (arguments.has("json")) {
    print_json({{"runs", runs}});
    return kExitPassed;
  }
  Table table({">RUN", "NAME", "STATE", ">STARTED", ">TIME", "COMMIT", "BRANCH", "JOBS", "TITLE"});
  table.drop_if_narrow({"COMMIT", "BRANCH", "JOBS"});
  for (const Json& run : runs) {
    table.add({shown(run, "id"), shown(run, "name"), state_cell(run), shown_age(run, "created_at"), elapsed_text(run),
               commit_text(run), shown(run, "branch"), counts_text(run), shown(run, "title")});
  }
  Console().table(table);
  if (runs.empty()) notice(query.size() > 1 ? "no run matches" : "there is no run yet; start one with `weft run`");
  return kExitPassed;
}

// Nothing else tells of it: a helper has no log, and its failure does the job no harm.
void print_failed_helpers(Api& api, const Json& job) {
  if (member_or(job, "helpers", 0) == 0) return;
  const auto failed = [&](const Json& attempt) {
    return attempt.at("number") == job.at("attempt") && state_of(attempt) == State::failed;
  };
  for (const Json& session : api.list(fmt::format("/runs/{}/sessions", shown(job, "run")), "sessions")) {
    if (session.at("helps") == job.at("id") && std::ranges::any_of(session.at("attempts"), failed))
      Console().line(fmt::format("session {}: {}", shown(session, "id"), shown(session, "reason")));
  }
}

int show_one_job(Api& api, const Arguments& arguments, const std::string& name) {
  Json job = api.job(name);
  const std::string path = fmt::format("/jobs/{}?wait=25", shown(job, "id"));
  while (arguments.has("wait") && !has_ended(state_of(job))) api.persist([&] { job = api.get(path); });
  Json jobs = Json::array({job});
  add_waits(api, job.at("run").get<int64_t>(), jobs);
  job = jobs[0];
  if (arguments.has("json")) {
    print_json(job);
  } else {
    print_job(Console(), job);
    print_failed_helpers(api, job);
  }
  const bool satisfied = state_of(job) == State::passed || member_or(job, "allowed_failure", false);
  return satisfied || !arguments.has("wait") ? kExitPassed : kExitFailed;
}

int wait_for_run(Api& api, const Arguments& arguments, const std::string& name) {
  const int64_t id = api.run_id(name);
  // Only a daemon that has answered once is waited for.
  api.get(fmt::format("/runs/{}?limit=0", id));
  const Json run = RunWatcher(api, arguments, RunWatcher::OnInterrupt::leave).follow(id);
  if (arguments.has("json")) print_json(run);
  return exit_code_of(run);
}

int run_status(const Arguments& arguments) {
  const bool lists = !arguments.has("RUN") && !arguments.has("wait");
  for (const char* filter : {"state", "name", "repository", "branch", "since", "limit"}) {
    if (!lists && arguments.has(filter)) {
      throw InputError(fmt::format("--{} narrows the list of runs; leave out RUN and --wait", filter));
    }
  }
  Api api = Api::connect();
  if (lists) return list_runs(api, arguments);
  const std::string name = arguments.value("RUN").value_or("last");
  if (name.find('/') != std::string::npos) return show_one_job(api, arguments, name);
  if (arguments.has("wait")) return wait_for_run(api, arguments, name);
  Json run = api.run(name);
  add_waits(api, run.at("id").get<int64_t>(), run.at("jobs"));
  if (arguments.has("json")) {
    print_json(run);
    return kExitPassed;
  }
  const Console console;
  Table table = job_table();
  for (const Json& job : run.at("jobs")) add_job_row(table, job);
  console.table(table);
  print_outcome(console, run);
  console.line(shown(run, "url"));
  return kExitPassed;
}

}  // namespace

Command status_command() {
  return {"status",
          "List runs, or show one run's jobs or one job's attempts",
          {{"RUN", "", "A run's id or `last`; RUN/NAME for a job"},
           {"-w,--wait", "", "Show progress until it ends, and exit 1 unless it passed"},
           {"--state", "STATE", "List only runs in this state"},
           {"--name", "NAME", "List only runs of the spec with this name"},
           {"--repository", "REPO", "List only this repository's runs"},
           {"--branch", "BRANCH", "List only this branch's runs"},
           {"--since", "WHEN", "List only runs since a duration ago, such as 7d, or since a date"},
           {"--limit", "N", "List the newest N runs; default 20"},
           {"--json", "", "Print JSON"}},
          {"weft status", "weft status 12 --wait", "weft status last/wheel-3.12", "weft status --state held"},
          run_status};
}

}  // namespace weft::client
