#include <fmt/format.h>

#include <thread>

#include "client/api/api.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"
#include "client/results/importing.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

// A token in the environment goes by itself only to the user's own daemon, and only for the provider's own address.
std::string provider_token(const Arguments& arguments, const Api& api) {
  if (const auto name = arguments.value("token-env")) {
    const std::string token = environment(*name).value_or("");
    if (token.empty())
      throw InputError("--token-env takes the name of a variable that holds the token, and that one is empty");
    return token;
  }
  if (!api.is_own() || arguments.has("api-url")) return "";
  if (arguments.value("PROVIDER") == "azure") return environment("AZURE_DEVOPS_EXT_PAT").value_or("");
  return environment("GH_TOKEN").value_or(environment("GITHUB_TOKEN").value_or(""));
}

Json import_order(const Arguments& arguments, const Api& api) {
  Json order{{"provider", *arguments.value("PROVIDER")},
             {"subject", *arguments.value("SUBJECT")},
             {"logs", arguments.has("logs")},
             {"follow", arguments.has("follow")},
             {"api_url", or_null(arguments.value("api-url"))},
             {"token", provider_token(arguments, api)}};
  for (const char* name : {"since", "workflow", "repository"}) order[name] = or_null(arguments.value(name));
  if (const auto axes = arguments.value("axes")) order["axes"] = split(*axes, ',');
  return order;
}

std::string import_progress(const Json& import) {
  std::string text = fmt::format("{}, {}", counted(import.at("runs"), "run"), counted(import.at("jobs"), "job"));
  if (import.at("logs") != 0) text += fmt::format(", {} diagnosed", counted(import.at("logs"), "log"));
  if (import.at("state") == "running") text += ", back to " + shown(import, "reached").substr(0, 10);
  return import.at("message").is_null() ? text : text + "; " + shown(import, "message");
}

Json watch_import(Api& api, Json import) {
  const Console console(stderr);
  const bool live = console.screen().has_value();
  const std::string path = "/imports/" + shown(import, "id");
  for (int round = 0; import.at("state") == "running"; ++round) {
    if (live)
      console.write("\r\x1b[K" +
                    fit_text(import_progress(import), console.screen().value_or(TerminalSize{80}).columns - 1));
    if (!live && round % 50 == 0) notice(import_progress(import));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    api.persist([&] { import = api.get(path); }, [](const std::string& why) { notice(why); });
  }
  if (live) console.write("\r\x1b[K");
  return import;
}

void print_import(const Json& import) {
  const Console console;
  Table slowest({"WORKFLOW", "SLOWEST JOBS", ">ATTEMPTS", ">MEAN"});
  for (const Json& job : member_or(import, "slowest", Json::array())) {
    slowest.add(
        {shown(job, "workflow"), shown(job, "name"), shown(job, "attempts"), shown_seconds(job, "mean_seconds")});
  }
  Table causes({"FAILURES", ">ATTEMPTS", ">TIME LOST"});
  for (const Json& cause : member_or(import, "causes", Json::array())) {
    causes.add({shown(cause, "cause"), shown(cause, "attempts"), shown_seconds(cause, "seconds")});
  }
  for (const Table* table : {&slowest, &causes}) {
    if (table->empty()) continue;
    console.table(*table);
    console.line("");
  }
  console.line(
      fmt::format("Import of {}, {}: {}", shown(import, "subject"), shown(import, "state"), import_progress(import)));
  if (!causes.empty() && import.at("options").at("logs") == false)
    console.line("Run it again with --logs to learn why jobs failed.");
  if (!slowest.empty()) console.line("`weft open` shows the trends.");
}

int list_imports(const Arguments& arguments, Api& api) {
  const Json imports = api.get("/imports");
  Table table({"PROVIDER", "SUBJECT", "STATE", "PROGRESS"});
  for (const Json& import : imports.at("imports")) {
    table.add({shown(import, "provider"), shown(import, "subject"), shown(import, "state"), import_progress(import)});
  }
  if (arguments.has("json")) {
    print_json(imports);
  } else if (table.empty()) {
    Console().line("Nothing is imported yet; start with `weft import github OWNER/NAME`.");
  } else {
    Console().table(table);
  }
  return kExitPassed;
}

Json stop_named_import(const Arguments& arguments, Api& api) {
  for (const Json& import : api.list("/imports", "imports")) {
    if (import.at("provider") == *arguments.value("PROVIDER") && import.at("subject") == *arguments.value("SUBJECT")) {
      return api.post("/imports/" + shown(import, "id") + "/stop");
    }
  }
  throw InputError("there is no import of " + quote(*arguments.value("SUBJECT")) + "; `weft import` lists them");
}

int import_results(const Arguments& arguments) {
  if (!arguments.has("SUBJECT")) throw InputError("name a folder of results or history: `weft import results DIR`");
  for (const auto& [name, values] : arguments.given) {
    if (name != "PROVIDER" && name != "SUBJECT" && name != "repository" && name != "json")
      throw InputError(fmt::format("`import results` does not take --{}", name));
  }
  Api api = Api::connect();
  const Json imported =
      results::import_folder(api, *arguments.value("SUBJECT"), arguments.value("repository").value_or(""));
  if (arguments.has("json")) {
    print_json(imported);
  } else {
    Console().line(fmt::format("Imported {} and {}; the newest is {}", counted(imported["runs"].size(), "run"),
                               counted(imported["logs"], "new log"), shown(imported["runs"].back(), "url")));
  }
  return kExitPassed;
}

int run_import(const Arguments& arguments) {
  if (arguments.value("PROVIDER") == "results") return import_results(arguments);
  if (arguments.has("PROVIDER") && !arguments.has("SUBJECT")) {
    throw InputError(
        "name what to import: `weft import github OWNER/NAME` or `weft import azure ORGANIZATION/PROJECT`");
  }
  Api api = Api::connect();
  if (!arguments.has("PROVIDER")) return list_imports(arguments, api);
  Json import =
      arguments.has("stop") ? stop_named_import(arguments, api) : api.post("/imports", import_order(arguments, api));
  if (!arguments.has("detach")) import = watch_import(api, import);
  arguments.has("json") ? print_json(import) : print_import(import);
  return import.at("state") == "failed" ? kExitFailed : kExitPassed;
}

}  // namespace

Command import_command() {
  return {
      "import",
      "Turn a provider's past runs, or a folder of results, into the daemon's history",
      {{"PROVIDER",
        "",
        "github, azure or results; without it, the imports are listed",
        false,
        false,
        {"github", "azure", "results"}},
       {"SUBJECT", "", "OWNER/NAME on GitHub, ORGANIZATION/PROJECT on Azure, or a folder of results or history"},
       {"--since", "WHEN", "A duration, a date or `all` (default: 90d)"},
       {"--pipeline,--workflow", "NAME", "Only this workflow file, or this pipeline id"},
       {"--axes", "A,B", "Names for the values in a job name's brackets, in order (default: guessed)"},
       {"--logs", "", "Fetch and diagnose the logs of failed jobs"},
       {"--follow", "", "Leave it running in the daemon, which takes new runs every 10 minutes"},
       {"--stop", "", "Stop it; what was imported stays"},
       {"--detach", "", "Start it and return; the daemon does the work, so Ctrl-C too only stops watching"},
       {"--token-env", "NAME", "The variable with a token to read with (default: the daemon's credential)"},
       {"--api-url", "URL", "For GitHub Enterprise or Azure DevOps Server"},
       {"--repository", "OWNER/NAME", "Azure, results: whose history it becomes (default: the build's repository)"},
       {"--json", "", "Print the result as JSON"}},
      {"weft import github conda-forge/onnxruntime-feedstock --logs",
       "weft import github me/proj --workflow wheels.yml --axes platform,python --follow",
       "weft import azure conda-forge/feedstock-builds --pipeline 1234 --since 30d", "weft import results ./results"},
      run_import};
}

}  // namespace weft::client
