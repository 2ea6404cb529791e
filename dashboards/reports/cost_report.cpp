#include "dashboards/reports/cost_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "dashboards/reports/misses.hpp"

namespace weft::reports {
namespace {

Time first_moment(const std::vector<Edge>& edges) {
  return edges.empty() ? Time() : std::ranges::min_element(edges, {}, &Edge::started_at)->started_at;
}

std::string edge_state(const Edge& edge) {
  if (!edge.finished) return "unfinished";
  return edge.passed() ? "passed" : "failed";
}

Json edge_row(const Edge& edge, Time origin) {
  return {{"output", edge.output},
          {"source", edge.source},
          {"kind", to_string(edge.kind)},
          {"state", edge_state(edge)},
          {"start_seconds", to_seconds(edge.started_at - origin)},
          {"seconds", edge.finished ? Json(rounded(edge.seconds)) : Json()},
          {"cpu_seconds", or_null(edge.cpu_seconds)},
          {"peak_memory_bytes", or_null(edge.peak_memory_bytes)},
          {"bytes", or_null(edge.bytes)},
          {"exit_code", edge.finished ? Json(edge.exit_code) : Json()},
          {"cache", edge.cache.empty() ? Json() : Json(edge.cache)}};
}

// The rows of the items with the largest measure. One whose measure is negative has none, and is left out.
template <typename Item, typename Measure, typename Row>
Json largest_rows(const std::vector<Item>& items, size_t limit, const Measure& measure, const Row& row) {
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t i = 0; i < items.size(); ++i) {
    if (const double value = std::invoke(measure, items[i]); value >= 0) ranked.emplace_back(-value, i);
  }
  std::ranges::sort(ranked);
  Json rows = Json::array();
  for (size_t i = 0; i < std::min(limit, ranked.size()); ++i) rows.push_back(row(items[ranked[i].second]));
  return rows;
}

Json cost_totals(const BuildCosts& costs, const CostSummary& summary) {
  double test_seconds = 0;
  int64_t artifact_bytes = 0;
  for (const auto& test : costs.tests) test_seconds += test.seconds;
  for (const auto& artifact : costs.artifacts) artifact_bytes += artifact.size;
  const bool measured = !summary.memory_peaks.empty();
  return {{"edges", costs.edges.size()},
          {"compiles", std::ranges::count(costs.edges, EdgeKind::compile, &Edge::kind)},
          {"links", std::ranges::count(costs.edges, EdgeKind::link, &Edge::kind)},
          {"failed", std::ranges::count_if(costs.edges, [](const Edge& edge) { return edge.exit_code != 0; })},
          {"unfinished", std::ranges::count(costs.edges, false, &Edge::finished)},
          {"cpu_seconds", measured ? Json(rounded(summary.cpu_seconds)) : Json()},
          {"link_cpu_seconds", measured ? Json(rounded(summary.link_cpu_seconds)) : Json()},
          {"wall_seconds", rounded(summary.busy_seconds)},
          {"cache", summary.cache},
          {"tests", costs.tests.size()},
          {"test_seconds", rounded(test_seconds)},
          {"artifact_bytes", artifact_bytes}};
}

std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : dump_json(value);
  std::string text = display_text(value.get<std::string>());
  if (const auto start = trim(text);
      !start.empty() && std::string_view("=+-@").find(start[0]) != std::string_view::npos) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",;\"\t") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_line(const std::vector<Json>& values) {
  std::vector<std::string> cells;
  cells.reserve(values.size());
  for (const auto& value : values) cells.push_back(csv_cell(value));
  return join(cells, ",") + "\n";
}

// An edge that never ended ran until the build was last watched, or until a later leg began the same output.
class Durations {
 public:
  explicit Durations(const BuildCosts& costs) {
    const Time end = std::max(last_moment(costs.edges), costs.watched_until.value_or(Time()));
    std::map<std::string, Time> next_start;
    for (auto edge = costs.edges.rbegin(); edge != costs.edges.rend(); ++edge) {
      Time& until = next_start.try_emplace(edge->path(), end).first->second;
      if (!edge->finished) unfinished_[&*edge] = to_seconds(until - edge->started_at);
      until = edge->started_at;
    }
  }

  double operator()(const Edge& edge) const { return edge.finished ? edge.seconds : unfinished_.at(&edge); }

 private:
  std::map<const Edge*, double> unfinished_;
};

std::vector<std::string> cost_warnings(const BuildCosts& costs) {
  std::vector<std::string> warnings = costs.warnings;
  const auto unsplit = std::ranges::count_if(costs.edges, [](const Edge& edge) {
    return edge.passed() && edge.compiles_and_links() && !edge.link_cpu_seconds;
  });
  if (unsplit > 0) {
    warnings.push_back(fmt::format("{} compiled and linked in one; none of that time is counted as linking",
                                   counted(unsplit, "command")));
  }
  return warnings;
}

}  // namespace

Json cost_report(const BuildCosts& costs, size_t limit) {
  const CostSummary summary = summarise(costs.edges);
  const Durations durations(costs);
  const auto row = [&, origin = first_moment(costs.edges)](const Edge& edge) {
    Json view = edge_row(edge, origin);
    view["seconds"] = rounded(durations(edge));
    return view;
  };
  const auto artifact_row = [](const Artifact& artifact) {
    return Json{{"path", artifact.path}, {"size", artifact.size}};
  };
  return {
      {"profiled", summary.profiled},
      {"totals", cost_totals(costs, summary)},
      {"slowest", largest_rows(costs.edges, limit, durations, row)},
      {"hungriest", largest_rows(
                        costs.edges, limit, [](const Edge& edge) { return edge.peak_memory_bytes.value_or(-1); }, row)},
      {"unfinished", largest_rows(
                         costs.edges, limit, [](const Edge& edge) { return edge.finished ? -1 : 0; }, row)},
      {"miss_reasons", group_misses(costs.edges, limit)},
      {"tests", largest_rows(costs.tests, limit, &TestTime::seconds, test_to_json)},
      {"artifacts", largest_rows(costs.artifacts, limit, &Artifact::size, artifact_row)},
      {"warnings", cost_warnings(costs)}};
}

std::string costs_csv(const BuildCosts& costs) {
  std::string text = "kind,name,source,state,start_seconds,seconds,cpu_seconds,peak_memory_bytes,bytes,cache\n";
  const Time origin = first_moment(costs.edges);
  for (const auto& edge : costs.edges) {
    const Json row = edge_row(edge, origin);
    text += csv_line({row["kind"], edge.output, edge.source, edge_state(edge), row["start_seconds"], row["seconds"],
                      row["cpu_seconds"], row["peak_memory_bytes"], row["bytes"], row["cache"]});
  }
  const Json none;
  for (const auto& test : costs.tests) {
    text += csv_line({"test", test.name, none, test.state, none, rounded(test.seconds), none, none, none, none});
  }
  for (const auto& artifact : costs.artifacts) {
    text += csv_line({"artifact", artifact.path, none, none, none, none, none, none, artifact.size, none});
  }
  return text;
}

std::string costs_trace(const BuildCosts& costs) {
  const Time origin = first_moment(costs.edges);
  const Time last = last_moment(costs.edges);
  std::set<std::pair<Time, size_t>> busy_until;
  std::set<size_t> free_slots;
  Json events = Json::array();
  for (const auto& edge : costs.edges) {
    for (; !busy_until.empty() && busy_until.begin()->first <= edge.started_at; busy_until.erase(busy_until.begin())) {
      free_slots.insert(busy_until.begin()->second);
    }
    const size_t slot = free_slots.empty() ? busy_until.size() + 1 : free_slots.extract(free_slots.begin()).value();
    const Time end = edge.finished ? edge.ended_at() : last;
    busy_until.emplace(end, slot);
    events.push_back({{"name", edge.output},
                      {"cat", to_string(edge.kind)},
                      {"ph", "X"},
                      {"ts", (edge.started_at - origin).count() * 1000},
                      {"dur", (end - edge.started_at).count() * 1000},
                      {"pid", 1},
                      {"tid", slot},
                      {"args", edge_row(edge, origin)}});
  }
  return dump_json({{"traceEvents", std::move(events)}, {"displayTimeUnit", "ms"}}) + "\n";
}

}  // namespace weft::reports
