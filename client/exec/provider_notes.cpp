#include "client/exec/provider_notes.hpp"

#include <fmt/format.h>

#include "client/workflows/provider.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace weft::client::exec {
namespace {

using supervisor::Outcome;

std::string title_of(const Outcome& outcome) {
  if (outcome.diagnosis) return "weft: " + to_string(outcome.diagnosis->cause);
  return outcome.rescued ? "weft: rescued" : "weft: passed";
}

// All that comes from the job is indented as code, where neither Markdown nor HTML is read.
std::string summary_of(const Outcome& outcome, const std::string& command) {
  std::string quoted = "$ " + command + '\n' + explain(outcome);
  for (const auto& warning : outcome.warnings) quoted += warning + '\n';
  std::string text =
      fmt::format("### {}\n\nExit code {} after {}, with {} of CPU time and a peak of {}.\n\n", title_of(outcome),
                  outcome.exit_code, format_duration(from_seconds(outcome.seconds)),
                  format_duration(from_seconds(outcome.cpu_seconds)), format_size(outcome.peak_memory_bytes));
  for (const auto& line : split(quoted, '\n')) text += line.empty() ? "\n" : "    " + line + '\n';
  return text;
}

// Empty for a pass with nothing to remark.
std::string message_of(const Outcome& outcome) {
  if (!outcome.diagnosis) return join(outcome.warnings, "\n");
  std::string text = outcome.diagnosis->evidence + '\n' + outcome.diagnosis->advice;
  if (!outcome.unfinished_tests.empty())
    text += "\nUnfinished: " + join(outcome.unfinished_tests, ", ").substr(0, 1000);
  return text;
}

}  // namespace

std::string notify_provider(const Outcome& outcome, const std::string& command) {
  const auto level = outcome.diagnosis ? workflows::Level::error : workflows::Level::warning;
  const std::string message = message_of(outcome);
  return (message.empty() ? "" : workflows::annotation(level, title_of(outcome), message)) +
         workflows::add_to_summary(summary_of(outcome, command));
}

std::string without_provider_commands(std::string text) { return workflows::without_commands(std::move(text)); }

}  // namespace weft::client::exec
