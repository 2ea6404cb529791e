#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/text.hpp"
#include "common/units.hpp"
#include "dashboards/report_page/markdown.hpp"
#include "dashboards/report_page/sections.hpp"

namespace weft::report_page {
namespace {

constexpr size_t kMostColumns = 10;
constexpr size_t kMostRows = 40;
constexpr size_t kMostAxes = 32;

using Axes = std::vector<std::string>;
using Cells = std::vector<std::string>;

Cells values_at(const Json& job, const Axes& axes) {
  Cells values;
  for (const std::string& axis : axes) values.push_back(text_of(member(job, "matrix"), axis));
  return values;
}

size_t combinations(const Jobs& jobs, const Axes& axes) {
  std::set<Cells> seen;
  for (const Json* job : jobs) seen.insert(values_at(*job, axes));
  return seen.size();
}

// Those that tell jobs apart. A value that is derived from earlier ones does not.
Axes telling_axes(const Jobs& jobs) {
  Axes all;
  for (const Json* job : jobs) {
    for (const auto& value : member(*job, "matrix").items()) {
      if (all.size() < kMostAxes && std::ranges::count(all, value.key()) == 0) all.push_back(value.key());
    }
  }
  Axes axes;
  size_t told_apart = 1;
  for (size_t at = 0; at < all.size() && told_apart < jobs.size(); ++at) {
    axes.push_back(all[at]);
    const size_t now = combinations(jobs, axes);
    if (now == told_apart) axes.pop_back();
    told_apart = now;
  }
  return told_apart == jobs.size() ? axes : Axes();
}

std::string job_cell(const Json& job) {
  if (has_passed(job)) return "✅ " + format_duration(from_seconds(amount_of(job, "seconds")));
  if (!has_failed(job)) return "⚪ " + markdown::prose(text_of(job, "state").substr(0, 20));
  return (may_fail(job) ? "⚠️ " : "❌ ") + markdown::prose(text_of(job, "cause").substr(0, 20));
}

std::string value_cell(const std::string& value) { return value.empty() ? "" : markdown::code(value); }

struct GridRow {
  Cells cells;
  bool passed = true;
};

std::string grid_table(const Cells& head, std::vector<GridRow> rows) {
  const size_t all = rows.size();
  if (all > kMostRows) {
    rows = ranked(rows, [](const GridRow& row) { return row.passed; });
    rows.resize(kMostRows);
  }
  std::vector<Cells> lines{head};
  for (GridRow& row : rows) lines.push_back(std::move(row.cells));
  const std::string rest =
      fmt::format("\nThese are {} of {} rows, with those that did not pass first.\n", kMostRows, all);
  return markdown::table(lines) + (all > kMostRows ? rest : "");
}

std::string job_list(const Jobs& jobs) {
  std::vector<GridRow> rows;
  for (const Json* job : jobs)
    rows.push_back({{markdown::code(text_of(*job, "name")), job_cell(*job)}, has_passed(*job)});
  return grid_table({"Job", "Result"}, std::move(rows));
}

// The last axis with few enough values gives the columns, and the others give the rows.
std::string task_grid(const Jobs& jobs, Axes axes) {
  const auto fits = [&](const std::string& axis) { return combinations(jobs, {axis}) <= kMostColumns; };
  const auto found = std::find_if(axes.rbegin(), axes.rend(), fits);
  const Axes across = found == axes.rend() ? Axes() : Axes{*found};
  if (!across.empty()) std::erase(axes, across[0]);
  const auto column_of = [&](const Json& job) { return join(values_at(job, across), ""); };

  std::set<std::string, decltype(&naturally_before)> columns(naturally_before);
  for (const Json* job : jobs) columns.insert(column_of(*job));
  Cells head;
  for (const std::string& axis : axes) head.push_back(markdown::code(axis));
  for (const std::string& value : columns)
    head.push_back(across.empty() ? "Result" : markdown::code(across[0] + "=" + value));

  std::vector<GridRow> rows;
  std::map<Cells, size_t> places;
  for (const Json* job : jobs) {
    const Cells values = values_at(*job, axes);
    const auto [place, is_new] = places.emplace(values, rows.size());
    if (is_new)
      std::ranges::transform(values, rows.emplace_back(GridRow{Cells(head.size())}).cells.begin(), value_cell);
    GridRow& row = rows[place->second];
    row.cells[axes.size() + std::distance(columns.begin(), columns.find(column_of(*job)))] = job_cell(*job);
    row.passed = row.passed && has_passed(*job);
  }
  return fmt::format("Task {}\n\n{}", markdown::code(text_of(*jobs.front(), "task")),
                     grid_table(head, std::move(rows)));
}

}  // namespace

Blocks matrix_blocks(const Jobs& jobs) {
  Blocks blocks;
  Jobs without_grid;
  for (auto first = jobs.begin(); first != jobs.end();) {
    const std::string task = text_of(**first, "task");
    const auto end = std::find_if(first, jobs.end(), [&](const Json* job) { return text_of(*job, "task") != task; });
    const Jobs of_task(first, end);
    if (const Axes axes = telling_axes(of_task); axes.empty()) {
      without_grid.insert(without_grid.end(), first, end);
    } else {
      blocks.push_back(task_grid(of_task, axes));
    }
    first = end;
  }
  if (!without_grid.empty()) blocks.push_back(job_list(without_grid));
  return blocks;
}

}  // namespace weft::report_page
