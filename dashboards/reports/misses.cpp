#include "dashboards/reports/misses.hpp"

#include <algorithm>
#include <map>

#include "common/decimal.hpp"

namespace weft::reports {
namespace {

std::vector<const Edge*> missed_edges(const std::vector<Edge>& edges) {
  std::vector<const Edge*> missed;
  for (const Edge& edge : edges) {
    if (!edge.miss_reason.empty()) missed.push_back(&edge);
  }
  std::ranges::sort(missed, {}, [](const Edge* edge) { return std::pair(-edge->seconds, edge); });
  return missed;
}

}  // namespace

Json list_misses(const std::vector<Edge>& edges) {
  Json rows = Json::array();
  for (const Edge* edge : missed_edges(edges)) {
    rows.push_back({{"source", edge->source},
                    {"output", edge->output},
                    {"reason", edge->miss_reason},
                    {"detail", edge->miss_detail},
                    {"seconds", rounded(edge->seconds)}});
  }
  return rows;
}

Json group_misses(const std::vector<Edge>& edges, size_t limit) {
  struct Group {
    const Edge* slowest = nullptr;
    size_t compiles = 0;
    double seconds = 0;
  };
  std::vector<Group> groups;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (const Edge* edge : missed_edges(edges)) {
    const auto [place, is_new] = places.try_emplace({edge->miss_reason, edge->miss_detail}, groups.size());
    if (is_new) groups.push_back({edge});
    ++groups[place->second].compiles;
    groups[place->second].seconds += edge->seconds;
  }
  std::ranges::sort(groups, {}, [](const Group& group) { return std::pair(-group.seconds, group.slowest); });
  groups.resize(std::min(groups.size(), limit));
  Json rows = Json::array();
  for (const Group& group : groups) {
    rows.push_back({{"reason", group.slowest->miss_reason},
                    {"detail", group.slowest->miss_detail},
                    {"compiles", group.compiles},
                    {"seconds", rounded(group.seconds)},
                    {"slowest", group.slowest->source}});
  }
  return rows;
}

Json miss_report(const std::vector<Edge>& edges) {
  return {{"misses", list_misses(edges)}, {"miss_reasons", group_misses(edges, edges.size())}};
}

}  // namespace weft::reports
