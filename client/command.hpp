#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/work.hpp"

namespace weft::client {

constexpr int kExitPassed = 0;
constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;
constexpr int kExitUnreachable = 3;
constexpr int kExitUnfinished = 75;
constexpr int kExitTerminated = 143;

struct Option {
  /// "--json", "-p,--param", or a positional such as "SPEC". Arguments finds it by its last name, without dashes.
  std::string names;
  /// What the value is called in the help, such as "K=V". Empty for a flag or a positional.
  std::string value;
  std::string help;
  bool repeats = false;
  bool required = false;
  /// For a positional, the words that a shell offers.
  std::vector<std::string> choices;
};

/// A parsed command line.
struct Arguments {
  std::map<std::string, std::vector<std::string>> given;
  /// The command to run, for a Command with `wraps`.
  std::vector<std::string> rest;

  bool has(const std::string& name) const { return given.contains(name); }
  std::optional<std::string> value(const std::string& name) const;
  std::vector<std::string> values(const std::string& name) const;
  /// Throws InputError unless it is a whole number from 1.
  std::optional<int64_t> number(const std::string& name) const;
  /// Every NAME=VALUE of a repeated option. Throws InputError where the `=` is missing.
  Values pairs(const std::string& name) const;
};

/// client/commands/NAME.cpp defines `Command NAME_command()`; the build lists that folder.
/// `run` returns the exit code, or throws InputError (exit 2) or UnreachableError (exit 3).
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;
  std::function<int(const Arguments&)> run;
  /// Options end at `--` or at the first other word; what follows goes untouched into Arguments::rest.
  bool wraps = false;
};

std::vector<Command> all_commands();

/// The one document of a `--json` command, on standard output.
void print_json(const Json& document);
/// The same for a document that is text already.
void print_json_text(std::string_view text);

}  // namespace weft::client
