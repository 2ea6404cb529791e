#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "common/text.hpp"
#include "dashboards/report_page/markdown.hpp"
#include "dashboards/report_page/sections.hpp"
#include "dashboards/reports/standing/shared_values.hpp"
#include "dashboards/reports/standing/standing.hpp"

namespace weft::report_page {
namespace {

constexpr size_t kJobsNamed = 8;
constexpr size_t kChangesNamed = 4;

/// Groups keep the order of their first jobs. A job with no key is in none.
template <typename KeysOf>
std::vector<std::pair<std::string, Jobs>> grouped(const Jobs& jobs, const KeysOf& keys_of) {
  std::vector<std::pair<std::string, Jobs>> groups;
  std::map<std::string, size_t> places;
  for (const Json* job : jobs) {
    for (const std::string& key : keys_of(*job)) {
      const auto [place, is_new] = places.emplace(key, groups.size());
      if (is_new) groups.emplace_back(key, Jobs());
      groups[place->second].second.push_back(job);
    }
  }
  return groups;
}

std::string job_names(const Jobs& jobs) {
  std::vector<std::string> names;
  for (size_t at = 0; at < std::min(jobs.size(), kJobsNamed); ++at)
    names.push_back(markdown::code(text_of(*jobs[at], "name")));
  return join(names, ", ") + (jobs.size() > kJobsNamed ? fmt::format(" and {} more", jobs.size() - kJobsNamed) : "");
}

// What jobs must agree on to be shown as one failure.
std::vector<std::string> failure_key(const Json& job) {
  if (!has_failed(job)) return {};
  return {dump_json({text_of(job, "cause"), text_of(job, "evidence"), text_of(job, "reason"), text_of(job, "standing"),
                     may_fail(job)})};
}

// Labelled sentences under a failure's evidence, as Markdown.
std::vector<std::pair<std::string, std::string>> failure_details(const Json& job) {
  const std::string standing = text_of(job, "standing");
  const std::string changes = reports::changes_text(job, kChangesNamed);
  return {{"Standing", standing.empty() ? "" : markdown::prose(standing + ": " + text_of(job, "standing_reason"))},
          {"Changed since", changes.empty() ? "" : markdown::code(changes)},
          {"Note", markdown::prose(text_of(job, "reason"))},
          {"Advice", markdown::prose(text_of(job, "advice"))}};
}

// The evidence has the first.
std::string further_breaches(const Json& job) {
  const std::vector<std::string> breaches = texts_of(job, "breaches");
  std::string text;
  for (size_t at = 1; at < breaches.size(); ++at) text += "\n" + markdown::excerpt(breaches[at]);
  return text;
}

std::string failure_block(const Jobs& alike) {
  const Json& first = *alike.front();
  const std::string cause = text_of(first, "cause");
  std::string text =
      fmt::format("#### {} in {}{}\n\nIn {}\n", markdown::code(cause.empty() ? "unknown" : cause),
                  counted(alike.size(), "job"), may_fail(first) ? ", allowed to fail" : "", job_names(alike));
  if (const std::string evidence = text_of(first, "evidence"); !evidence.empty())
    text += "\n" + markdown::excerpt(evidence);
  text += further_breaches(first);
  for (const auto& [label, sentence] : failure_details(first)) {
    if (!sentence.empty()) text += fmt::format("\n**{}:** {}\n", label, sentence);
  }
  return text;
}

std::vector<std::string> unfinished_key(const Json& job) {
  if (has_passed(job) || has_failed(job)) return {};
  const std::string reason = text_of(job, "reason");
  return {text_of(job, "state") + (reason.empty() ? "" : ": " + reason)};
}

std::vector<std::string> warnings_of(const Json& job) {
  std::vector<std::string> warnings = texts_of(job, "warnings");
  if (member(job, "rescued") == true) warnings.emplace_back("it was rescued from a full pipe");
  if (member(job, "other_code") == true) warnings.emplace_back("it ran on other code than the run's");
  return warnings;
}

Blocks sentence_blocks(const std::vector<std::pair<std::string, Jobs>>& groups) {
  Blocks blocks;
  for (const auto& [sentence, jobs] : groups)
    blocks.push_back(fmt::format("- {}: {}\n", job_names(jobs), markdown::prose(sentence)));
  return blocks;
}

}  // namespace

std::vector<Jobs> failed_alike(const Jobs& jobs) {
  std::vector<Jobs> groups;
  for (auto& [key, alike] : grouped(jobs, failure_key)) groups.push_back(std::move(alike));
  return ranked(groups, [](const Jobs& alike) {
    return std::tuple(may_fail(*alike.front()), reports::standing_rank(*alike.front()), -std::ssize(alike));
  });
}

Blocks failure_blocks(const Jobs& jobs) {
  Blocks blocks;
  if (const std::string shared = reports::shared_values_text(jobs); !shared.empty()) {
    const auto failed = std::ranges::count_if(jobs, [](const Json* job) { return has_failed(*job); });
    blocks.push_back(fmt::format("All {} failed jobs have {}.\n", failed, markdown::code(shared)));
  }
  for (const Jobs& alike : failed_alike(jobs)) blocks.push_back(failure_block(alike));
  return blocks;
}

Blocks unfinished_blocks(const Jobs& jobs) { return sentence_blocks(grouped(jobs, unfinished_key)); }

Blocks warning_blocks(const Jobs& jobs) { return sentence_blocks(grouped(jobs, warnings_of)); }

}  // namespace weft::report_page
