#include <fmt/format.h>

#include "client/command.hpp"
#include "client/exec/passthrough.hpp"
#include "client/exec/provider_notes.hpp"
#include "runners/supervisor/diagnosis/log_scanner.hpp"

namespace weft::client {
namespace {

int run_diagnose(const Arguments& arguments) {
  exec::use_binary_streams();
  const std::string path = *arguments.value("LOG");
  const auto other = arguments.value("passed");
  if (path == "-" && other == "-") throw InputError({"--passed"}, "only one log can be standard input; name a file");
  const auto rules = supervisor::Rules::find(".", arguments.values("rules"));
  const auto passed = other ? supervisor::fingerprint_of_saved_log(*other, rules) : supervisor::Fingerprint();
  const auto log = supervisor::read_saved_log(path, rules, passed);
  const supervisor::Diagnosis& diagnosis = log.diagnosis;
  if (arguments.has("json")) {
    print_json({{"cause", to_string(diagnosis.cause)},
                {"retry", diagnosis.retry},
                {"evidence", diagnosis.evidence},
                {"advice", diagnosis.advice},
                {"rule", diagnosis.rule.empty() ? Json() : Json(diagnosis.rule)},
                {"evidence_offset", or_null(diagnosis.evidence_offset)},
                {"unfinished_tests", log.unfinished_tests}});
    return kExitPassed;
  }
  std::string text = fmt::format("cause:    {}\nretry:    {}\nevidence: {}\nadvice:   {}\n", to_string(diagnosis.cause),
                                 diagnosis.retry ? "yes" : "no", diagnosis.evidence, diagnosis.advice);
  for (const auto& test : log.unfinished_tests) text += "unfinished test: " + test + '\n';
  fmt::print("{}", exec::without_provider_commands(text));
  return kExitPassed;
}

}  // namespace

Command diagnose_command() {
  return {"diagnose",
          "Name the cause of a failure from its saved log",
          {{"LOG", "", "A log from any CI system, or - for standard input", false, true},
           {"--passed", "OTHER", "A log of the same job when it passed. Lines that both have are not the cause"},
           {"--rules", "FILE", "More rules, tried before .weft/rules.yml and the built-in ones", true},
           {"--json", "", "Print one JSON document"}},
          {"weft diagnose build.log", "weft diagnose today.log --passed yesterday.log",
           "gh run view --job 123 --log | weft diagnose - --json"},
          run_diagnose};
}

}  // namespace weft::client
