#include "dashboards/reports/changes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "dashboards/reports/shifts.hpp"

namespace weft::reports {
namespace {

// A commit that is built again after later ones adds today's machine to its old place, so its first times stand alone.
std::vector<const Timing*> in_commit_order(const std::vector<Timing>& timings) {
  std::vector<const Timing*> ordered;
  std::set<std::string> commits;
  int64_t newest = INT64_MIN;
  for (const Timing& one : timings) {
    const bool is_repeat = !commits.insert(one.commit).second && !one.commit.empty();
    if (!is_repeat || one.order >= newest) ordered.push_back(&one);
    newest = std::max(newest, one.order);
  }
  std::ranges::sort(ordered, {}, [](const Timing* one) { return std::pair(one->order, one); });
  return ordered;
}

}  // namespace

JobChanges::JobChanges(const std::vector<Timing>& timings) {
  for (const Timing& one : timings) {
    if (one.pull_request == 0 && (one.branch == "main" || one.branch == "master")) trunk_ = one.branch;
  }
  std::map<std::string, std::vector<Timing>> lines;
  for (const Timing& one : timings) lines[line_of(one.branch, one.pull_request)].push_back(one);
  const auto busiest = std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.size(); });
  main_line_ = !trunk_.empty() || lines.empty() ? trunk_ : busiest->first;
  for (const auto& [name, line] : lines) add_line(name, line);
  std::ranges::sort(changes_, {}, [](const Change& change) { return std::pair(change.first.order, change.first.job); });
}

std::string JobChanges::line_of(const std::string& branch, int64_t pull_request) const {
  if (pull_request != 0) return "PR " + std::to_string(pull_request);
  return branch.empty() ? trunk_ : branch;
}

void JobChanges::add_line(const std::string& name, const std::vector<Timing>& timings) {
  const std::vector<const Timing*> ordered = in_commit_order(timings);
  std::vector<double> seconds;
  seconds.reserve(ordered.size());
  for (const Timing* one : ordered) seconds.push_back(one->seconds);
  const std::vector<Shift> shifts = find_shifts(seconds);
  for (auto shift = shifts.begin(); shift != shifts.end(); ++shift) {
    const auto undoes = [&](const Shift& later) {
      return (later.after - shift->before) / (shift->after - shift->before) <= 0.5;
    };
    changes_.push_back({.first = *ordered[shift->index],
                        .previous_commit = ordered[shift->index - 1]->commit,
                        .line = name,
                        .before_seconds = shift->before,
                        .after_seconds = shift->after,
                        .undone = std::any_of(shift + 1, shifts.end(), undoes)});
  }
}

}  // namespace weft::reports
