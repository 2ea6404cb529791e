#include "dashboards/report_page/report_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "dashboards/report_page/markdown.hpp"
#include "dashboards/report_page/sections.hpp"

namespace weft::report_page {
namespace {

constexpr size_t kMostParams = 20;

struct Section {
  const char* title;
  Blocks (*blocks)(const Jobs&);
  size_t room;  ///< in bytes, so that a long section leaves some to the later ones
};

constexpr std::array kSections{Section{"Failures", failure_blocks, 24'000},
                               Section{"Without a result", unfinished_blocks, 4'000},
                               Section{"Matrix", matrix_blocks, 16'000}, Section{"Times", time_blocks, 5'000},
                               Section{"Warnings", warning_blocks, 4'000}};
constexpr size_t kRoomAtTheTop = 5'000;

std::string as_many_as_fit(const Blocks& blocks, size_t room) {
  std::string text;
  size_t left_out = 0;
  for (const std::string& block : blocks) {
    if (text.size() + block.size() < room) {
      text += "\n" + block;
    } else {
      ++left_out;
    }
  }
  return left_out == 0 ? text : text + fmt::format("\n*This page has no room for {} more.*\n", left_out);
}

std::string counts_line(const Jobs& jobs) {
  std::vector<std::string> parts;
  for (const char* state : {"failed", "cancelled", "skipped", "held", "queued", "running", "passed"}) {
    const auto count = std::ranges::count_if(jobs, [&](const Json* job) { return text_of(*job, "state") == state; });
    if (count > 0) parts.push_back(fmt::format("{} {}", count, state));
  }
  return parts.empty() ? "no jobs" : join(parts, ", ");
}

std::string headline(const Json& run, const Jobs& jobs) {
  const std::string state = text_of(run, "state");
  const char* mark = has_failed(run) ? "❌" : "⚪";
  const auto ran_other_code = [](const Json* job) { return member(*job, "other_code") == true; };
  const bool in_doubt = member(run, "partial") == true || std::ranges::any_of(jobs, ran_other_code);
  if (has_passed(run)) mark = in_doubt ? "⚠️" : "✅";
  const bool goes_on = state == "held" || state == "queued" || state == "running";
  return fmt::format("## {} {} {}{}: {}\n", mark, markdown::code(text_of(run, "name")), goes_on ? "is " : "",
                     markdown::prose(state.substr(0, 20)), counts_line(jobs));
}

std::string source_line(const Json& run) {
  std::vector<std::string> parts;
  if (const std::string commit = text_of(run, "commit"); !commit.empty())
    parts.push_back("commit " + markdown::code(commit.substr(0, 12)) +
                    (text_of(member(run, "revision"), "changes").empty() ? "" : " with local changes"));
  if (const std::string branch = text_of(run, "branch"); !branch.empty())
    parts.push_back("branch " + markdown::code(branch));
  const Json& params = member(run, "params");
  for (const auto& param : params.items()) {
    if (parts.size() < kMostParams) parts.push_back(markdown::code(param.key() + "=" + text_of(params, param.key())));
  }
  return parts.empty() ? "" : "For " + join(parts, ", ") + ".\n";
}

Blocks run_blocks(const Json& run) {
  Blocks blocks{source_line(run)};
  std::erase(blocks, "");
  const auto remark = [&](std::string_view label, const std::string& sentence) {
    if (!sentence.empty()) blocks.push_back(fmt::format("**{}:** {}\n", label, markdown::prose(sentence)));
  };
  remark("Why", text_of(run, "reason"));
  if (member(run, "partial") == true) remark("Note", "`--where` left jobs out, so this run cannot pass the gate");
  for (const std::string& warning : texts_of(run, "warnings")) remark("Warning", warning);
  return blocks;
}

}  // namespace

std::string render(const Json& run) {
  const Jobs jobs = sorted_jobs(run);
  std::string page = headline(run, jobs) + as_many_as_fit(run_blocks(run), kRoomAtTheTop);
  for (const Section& section : kSections) {
    const Blocks blocks = section.blocks(jobs);
    if (!blocks.empty()) page += fmt::format("\n### {}\n{}", section.title, as_many_as_fit(blocks, section.room));
  }
  return page;
}

}  // namespace weft::report_page
