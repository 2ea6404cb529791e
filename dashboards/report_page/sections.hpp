#pragma once

#include <map>
#include <string>
#include <vector>

#include "dashboards/report_page/members.hpp"

/// The parts of the page. Each takes the sorted jobs, and gives nothing where it has nothing to say.
namespace weft::report_page {

/// Whole pieces of Markdown, the most important first. A page that is full leaves out the last.
using Blocks = std::vector<std::string>;

/// The lowest rank first. Items of one rank keep their order.
template <typename Item, typename Rank>
std::vector<Item> ranked(const std::vector<Item>& items, const Rank& rank) {
  std::multimap<decltype(rank(items[0])), const Item*> order;
  for (const Item& item : items) order.emplace(rank(item), &item);
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const auto& [key, item] : order) sorted.push_back(*item);
  return sorted;
}

/// The failed jobs, those that failed alike together, in the order to look at them.
std::vector<Jobs> failed_alike(const Jobs& jobs);

Blocks failure_blocks(const Jobs& jobs);
/// Jobs that neither passed nor failed, by the reason.
Blocks unfinished_blocks(const Jobs& jobs);
Blocks warning_blocks(const Jobs& jobs);
Blocks matrix_blocks(const Jobs& jobs);
Blocks time_blocks(const Jobs& jobs);

}  // namespace weft::report_page
