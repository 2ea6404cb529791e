#include "dashboards/reports/build_costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "common/decimal.hpp"
#include "common/files.hpp"
#include "common/text.hpp"

namespace weft::reports {
namespace {

constexpr size_t kMemoryPeaksKept = 256;

// Each start and end in order of time, with the change in the number running. Ends sort first.
std::vector<std::pair<Time, int>> load_changes(const std::vector<Edge>& edges) {
  const Time last = last_moment(edges);
  std::vector<std::pair<Time, int>> changes;
  for (const auto& edge : edges) {
    changes.emplace_back(edge.started_at, 1);
    changes.emplace_back(edge.finished ? edge.ended_at() : last, -1);
  }
  std::ranges::sort(changes);
  return changes;
}

std::string cache_state(const std::vector<Edge>& edges) {
  double compiles = 0;
  double hits = 0;
  const Edge* first_cached_link = nullptr;
  for (const auto& edge : edges) {
    compiles += edge.kind == EdgeKind::compile ? 1 : 0;
    hits += edge.cache == "hit" ? 1 : 0;
    const bool cached_link = edge.kind == EdgeKind::link && !edge.cache.empty();
    if (cached_link && (!first_cached_link || edge.started_at < first_cached_link->started_at))
      first_cached_link = &edge;
  }
  std::string state = "cold";
  if (hits > 0.1 * compiles) state = hits < 0.9 * compiles ? "partly warm" : "warm";
  // Later links find what earlier ones of the same build left, so only the first tells.
  return state + (first_cached_link && first_cached_link->cache == "warm" ? ", ThinLTO warm" : "");
}

// Only ninja sees a link that the build system starts with no launcher, as CMake before 4.1 does CUDA's.
double link_seconds(const Edge& edge) {
  if (edge.kind != EdgeKind::link) return 0;
  return edge.compiles_and_links() ? edge.link_cpu_seconds.value_or(0) : edge.cpu_seconds.value_or(edge.seconds);
}

// A script may compile several sources to one name in turn.
std::string compile_name(const Edge& edge) { return edge.path() + '\0' + fs::path(edge.source).filename().string(); }

// Every leg and helper comes to each file: it compiles it, fetches it, or is cut off.
std::vector<Edge> once_each(std::vector<Edge> edges) {
  std::unordered_set<std::string> done;
  for (const Edge& edge : edges) {
    if (edge.was_stored()) done.insert(compile_name(edge));
  }
  std::vector<Edge> kept;
  for (Edge& edge : edges) {
    const bool is_repeat = edge.cache == "hit" && !done.insert(compile_name(edge)).second;
    if (!is_repeat) kept.push_back(std::move(edge));
  }
  std::erase_if(kept, [&](const Edge& edge) { return !edge.passed() && done.contains(compile_name(edge)); });
  return kept;
}

}  // namespace

Json test_to_json(const TestTime& test) {
  return {{"name", test.name}, {"seconds", rounded(test.seconds)}, {"state", test.state}};
}

TestTime test_from_json(const Json& object) try {
  return {object.at("name").get<std::string>(), std::clamp(object.at("seconds").get<double>(), 0.0, 1e8),
          object.at("state").get<std::string>()};
} catch (const Json::exception&) {
  throw InputError("a test needs a name, seconds and a state");
}

std::vector<Edge> parse_edges(std::string_view text, const std::string& name) {
  std::vector<Edge> edges;
  int number = 0;
  for (const auto& line : split(text, '\n')) {
    ++number;
    if (trim(line).empty()) continue;
    try {
      edges.push_back(edge_from_json(parse_json(line, "it")));
    } catch (const InputError&) {
      throw InputError({name, number},
                       fmt::format("{} is no whole record of `weft launch`; remove the line", quote(line)));
    }
  }
  return edges;
}

void merge_edges(std::vector<Edge>& edges) {
  std::unordered_set<std::string> measured;
  for (const auto& edge : edges) {
    if (edge.cpu_seconds) measured.insert(edge.path());
  }
  std::vector<Edge> merged;
  std::unordered_map<std::string, size_t> place_of;
  for (auto& edge : edges) {
    if (edge.finished && !edge.cpu_seconds && measured.contains(edge.path())) continue;
    const auto [place, is_new] = place_of.try_emplace(edge.id, merged.size());
    if (is_new) {
      merged.push_back(std::move(edge));
    } else if (edge.finished) {
      merged[place->second] = std::move(edge);
    }
  }
  std::ranges::sort(merged, {}, &Edge::started_at);
  edges = once_each(std::move(merged));
}

Time last_moment(const std::vector<Edge>& edges) {
  Time last{};
  for (const auto& edge : edges) last = std::max(last, edge.ended_at());
  return last;
}

double busy_seconds(const std::vector<Edge>& edges) {
  double busy = 0;
  int running = 0;
  Time since{};
  for (const auto& [time, change] : load_changes(edges)) {
    if (running > 0) busy += to_seconds(time - since);
    running += change;
    since = time;
  }
  return busy;
}

CostSummary summarise(const std::vector<Edge>& edges) {
  CostSummary summary{.busy_seconds = busy_seconds(edges), .cache = cache_state(edges)};
  std::map<std::string, int64_t> linked;
  int64_t most_memory = 0;
  const bool has_cpu = std::ranges::any_of(edges, [](const Edge& edge) { return edge.cpu_seconds.has_value(); });
  for (const auto& edge : edges) {
    if (has_cpu) {
      summary.cpu_seconds += edge.cpu_seconds.value_or(link_seconds(edge));
      summary.link_cpu_seconds += link_seconds(edge);
    }
    summary.lto |= edge.lto;
    summary.profiled |= !edge.front_ends.empty();
    if (edge.kind == EdgeKind::link && edge.bytes) linked[edge.path()] = *edge.bytes;
    if (edge.peak_memory_bytes) summary.memory_peaks.push_back(*edge.peak_memory_bytes);
    if (edge.peak_memory_bytes > most_memory) {
      most_memory = *edge.peak_memory_bytes;
      summary.hungriest = edge.output;
    }
    if (edge.seconds > summary.longest_seconds) {
      summary.longest_seconds = edge.seconds;
      summary.longest = edge.output;
    }
  }
  for (const auto& [path, bytes] : linked) summary.linked_bytes += bytes;
  std::ranges::sort(summary.memory_peaks, std::greater());
  summary.memory_peaks.resize(std::min(summary.memory_peaks.size(), kMemoryPeaksKept));
  int running = 0;
  for (const auto& [time, change] : load_changes(edges))
    summary.parallel_seen = std::max(summary.parallel_seen, running += change);
  return summary;
}

Json summary_to_json(const CostSummary& summary) {
  return {{"cpu_seconds", summary.cpu_seconds},
          {"link_cpu_seconds", summary.link_cpu_seconds},
          {"busy_seconds", summary.busy_seconds},
          {"linked_bytes", summary.linked_bytes},
          {"lto", summary.lto},
          {"profiled", summary.profiled},
          {"cache", summary.cache},
          {"parallel_seen", summary.parallel_seen},
          {"memory_peaks", summary.memory_peaks},
          {"hungriest", summary.hungriest},
          {"longest", summary.longest},
          {"longest_seconds", summary.longest_seconds}};
}

CostSummary summary_from_json(const Json& object) {
  return {.cpu_seconds = member_or(object, "cpu_seconds", 0.0),
          .link_cpu_seconds = member_or(object, "link_cpu_seconds", 0.0),
          .busy_seconds = member_or(object, "busy_seconds", 0.0),
          .linked_bytes = member_or<int64_t>(object, "linked_bytes", 0),
          .lto = member_or(object, "lto", false),
          .profiled = member_or(object, "profiled", false),
          .cache = member_or<std::string>(object, "cache", "cold"),
          .parallel_seen = member_or(object, "parallel_seen", 0),
          .memory_peaks = member_or(object, "memory_peaks", std::vector<int64_t>()),
          .hungriest = member_or<std::string>(object, "hungriest", ""),
          .longest = member_or<std::string>(object, "longest", ""),
          .longest_seconds = member_or(object, "longest_seconds", 0.0)};
}

}  // namespace weft::reports
