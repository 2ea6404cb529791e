#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdio>

#include "client/command.hpp"
#include "client/display/console.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

using Words = std::vector<std::string>;

void print_overview(std::FILE* stream, std::vector<Command> commands) {
  fmt::print(stream, "weft runs build matrices under runner time caps, and says why a job died.\n\n");
  fmt::print(stream, "Usage: weft COMMAND [OPTIONS]\n");
  const std::vector<std::pair<std::string, Words>> groups{
      {"Specs", {"init", "plan", "expand", "eval"}},
      {"Runs",
       {"run", "status", "tests", "logs", "artifacts", "reproduce", "rerun", "cancel", "gate", "approve", "open"}},
      {"Failures, in any CI", {"exec", "diagnose", "check", "report"}},
      {"Build costs", {"costs", "advise", "compare", "launch", "cache", "import"}}};
  const auto print_line = [&](const Command& command) {
    fmt::print(stream, "  {:<11}{}\n", command.name, command.summary);
  };
  for (const auto& [title, names] : groups) {
    fmt::print(stream, "\n{}:\n", title);
    for (const auto& name : names) {
      const auto found = std::ranges::find(commands, name, &Command::name);
      if (found == commands.end()) continue;
      print_line(*found);
      commands.erase(found);
    }
  }
  fmt::print(stream, "\nThe daemon and its runners:\n");
  std::ranges::for_each(commands, print_line);
  fmt::print(stream,
             "\n`weft COMMAND --help` gives options and examples.\n"
             "Exit codes: 0 passed, 1 a job or the gate failed, 2 bad usage or input, 3 no daemon or token refused.\n");
}

// Splits off the wrapped command, whose own options must never be read as ours.
Words take_wrapped(const Command& command, Words& words) {
  size_t at = 0;
  while (at < words.size() && words[at].starts_with('-') && words[at] != "--") {
    const bool takes_value = std::ranges::any_of(command.options, [&](const Option& option) {
      return !option.value.empty() && std::ranges::count(split(option.names, ','), words[at]) > 0;
    });
    at = std::min(words.size(), at + (takes_value ? 2 : 1));
  }
  Words rest(words.begin() + at + (at < words.size() && words[at] == "--" ? 1 : 0), words.end());
  words.resize(at);
  return rest;
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  const bool positional = !option.names.starts_with('-');
  if (!positional && option.value.empty()) return app.add_flag(option.names)->description(option.help);
  auto* declared = app.add_option(option.names)->description(option.help)->type_name(option.value);
  if (option.repeats) declared->take_all();
  if (option.repeats && positional) declared->expected(-1)->allow_extra_args();
  return declared->required(option.required);
}

void refuse_unknown_options(const Command& command, const Words& words) {
  Words known{"--help", "-h"};
  for (const auto& option : command.options) {
    for (const auto& name : split(option.names, ',')) {
      if (name.starts_with("--")) known.push_back(name);
    }
  }
  for (const auto& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (name.size() > 2 && name.starts_with("--") && std::ranges::count(known, name) == 0) {
      throw InputError(fmt::format("{} has no option {}; {}", command.name, quote(name), suggest(name, known)));
    }
  }
}

int run_command(const Command& command, Words words) {
  Arguments arguments;
  if (command.wraps) arguments.rest = take_wrapped(command, words);
  CLI::App app(command.summary, "weft " + command.name);
  app.footer("Examples:\n  " + join(command.examples, "\n  "));
  std::vector<CLI::Option*> declared;
  declared.reserve(command.options.size());
  for (const auto& option : command.options) declared.push_back(declare(app, option));
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return kExitPassed;
  } catch (const CLI::ParseError& error) {
    refuse_unknown_options(command, words);
    throw InputError(fmt::format("{}; see `weft {} --help`", display_text(error.what()), command.name));
  }
  for (size_t i = 0; i < declared.size(); ++i) {
    const std::string name = split(command.options[i].names, ',').back();
    if (declared[i]->count() > 0) arguments.given[name.substr(name.find_first_not_of('-'))] = declared[i]->results();
  }
  return command.run(arguments);
}

int dispatch(Words words) {
  const auto commands = all_commands();
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty() || words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_overview(words.empty() ? stderr : stdout, commands);
    return words.empty() ? kExitUsage : kExitPassed;
  }
  if (words[0] == "--version") {
    fmt::print("weft {}\n", WEFT_VERSION);
    return kExitPassed;
  }
  Words names;
  for (const auto& command : commands) {
    if (command.name == words[0]) return run_command(command, Words(words.begin() + 1, words.end()));
    names.push_back(command.name);
  }
  throw InputError(fmt::format("unknown command {}; {}", quote(words[0]), suggest(words[0], names)));
}

int fail(const std::exception& error, int code) {
  notice(error.what());
  return code;
}

}  // namespace
}  // namespace weft::client

int main(int argc, char** argv) {
  using namespace weft::client;
  try {
    const int code = dispatch(Words(argv + 1, argv + argc));
    if (std::fflush(stdout) != 0 && code == kExitPassed) weft::throw_errno("cannot write to standard output");
    return code;
  } catch (const weft::InputError& error) {
    return fail(error, kExitUsage);
  } catch (const weft::UnreachableError& error) {
    return fail(error, kExitUnreachable);
  } catch (const std::exception& error) {
    return fail(error, kExitFailed);
  }
}
