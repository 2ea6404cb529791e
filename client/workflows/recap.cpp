#include "client/workflows/recap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "client/display/log_filter.hpp"
#include "client/workflows/provider.hpp"
#include "common/text.hpp"
#include "dashboards/report_page/sections.hpp"

namespace weft::client::workflows {
namespace {

using report_page::text_of;

// GitHub keeps ten annotations of a step.
constexpr size_t kFailuresRecapped = 10;
constexpr size_t kLongestRecapText = 2000;

std::vector<std::string> failure_lines(const Json& job) {
  std::vector<std::string> lines;
  for (const char* key : {"evidence", "advice"}) {
    for (const std::string& line : split(text_of(job, key).substr(0, kLongestRecapText), '\n'))
      lines.push_back(display_text(line));
  }
  return lines;
}

std::string recap_failure(const report_page::Jobs& alike) {
  const Json& first = *alike.front();
  const bool allowed = report_page::may_fail(first);
  const std::string title =
      fmt::format("{}{} failed: {}{}", display_text(text_of(first, "name").substr(0, 200)),
                  alike.size() > 1 ? fmt::format(" and {} more", alike.size() - 1) : "",
                  display_text(text_of(first, "cause").substr(0, 40)), allowed ? ", allowed to fail" : "");
  const std::vector<std::string> lines = failure_lines(first);
  std::string words = "\n" + title + "\n";
  for (const std::string& line : lines) words += "    " + line + "\n";
  return std::string(LogFilter({.workflow = under_workflow_runner()}).feed(words)) +
         annotation(allowed ? Level::warning : Level::error, title, join(lines, "\n"));
}

}  // namespace

std::string recap(const Json& run) {
  const auto failures = report_page::failed_alike(report_page::sorted_jobs(run));
  if (failures.empty()) return "";
  std::string text = "\nRecap of failures\n";
  for (size_t at = 0; at < std::min(failures.size(), kFailuresRecapped); ++at) text += recap_failure(failures[at]);
  if (failures.size() > kFailuresRecapped)
    text += fmt::format("\nThe report has {} more.\n", failures.size() - kFailuresRecapped);
  return text;
}

}  // namespace weft::client::workflows
