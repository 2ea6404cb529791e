#include "client/costs/ninja_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "common/text.hpp"

namespace weft::client {
namespace {

constexpr std::string_view kNinjaHeader = "# ninja log v";

struct NinjaLine {
  int64_t start = 0;
  int64_t end = 0;
  std::string output;
  std::string hash;
};

void check_ninja_header(std::string_view line, const Place& place) {
  if (!is_ninja_log(line))
    throw InputError(place, fmt::format("a ninja log starts with '# ninja log v7', not {}", quote(line)));
  const auto version = parse_integer(trim(line).substr(kNinjaHeader.size()));
  if (!version || *version < 5 || *version > 7) {
    throw InputError(place, fmt::format("{} is not a version that weft reads; it reads v5 to v7", quote(line)));
  }
}

std::vector<NinjaLine> read_ninja_lines(std::string_view text, const std::string& name) {
  std::vector<NinjaLine> lines;
  int number = 0;
  bool has_header = false;
  for (const auto& line : split(text, '\n')) {
    ++number;
    if (trim(line).empty()) continue;
    if (!has_header || is_ninja_log(line)) {
      check_ninja_header(line, {name, number});
      has_header = true;
      continue;
    }
    const auto fields = split(trim(line), '\t');
    const auto start = fields.size() == 5 ? parse_integer(fields[0]) : std::nullopt;
    const auto end = start ? parse_integer(fields[1]) : std::nullopt;
    if (!end || *start < 0 || *end < *start || *end > INT32_MAX || !parse_integer(fields[2]) || fields[3].empty()) {
      throw InputError({name, number},
                       fmt::format("{} is not start, end, time, output and hash; remove the line", quote(line)));
    }
    lines.push_back({*start, *end, fields[3], fields[4]});
  }
  if (!has_header) throw InputError({name}, "the ninja log is empty");
  return lines;
}

// A falling end time marks a new build, unless ninja has rewritten the log in no order, as it does to compact it.
bool is_in_build_order(const std::vector<NinjaLine>& lines) {
  size_t falls = 0;
  for (size_t i = 1; i < lines.size(); ++i) falls += lines[i].end < lines[i - 1].end ? 1 : 0;
  return falls < 4 || falls < lines.size() / 4;
}

EdgeKind kind_of_output(const std::string& output) {
  if (output.find("cmake_device_link.") != std::string::npos) return EdgeKind::link;
  if (is_object_file(output)) return EdgeKind::compile;
  for (const std::string_view ending : {".so", ".dll", ".exe", ".dylib", ".pyd"}) {
    if (output.ends_with(ending)) return EdgeKind::link;
  }
  return output.find(".so.") == std::string::npos ? EdgeKind::other : EdgeKind::link;
}

}  // namespace

bool is_ninja_log(std::string_view text) { return trim(text).starts_with(kNinjaHeader); }

std::vector<Edge> parse_ninja_log(std::string_view text, const NinjaLog& log, Builds builds) {
  const auto lines = read_ninja_lines(text, log.name);
  if (lines.empty()) return {};
  const bool ordered = is_in_build_order(lines);
  Time origin =
      log.written_at - Duration(ordered ? lines.back().end : std::ranges::max(lines, {}, &NinjaLine::end).end);

  std::vector<std::pair<Time, const NinjaLine*>> newest;
  std::unordered_set<std::string_view> outputs;
  for (size_t i = lines.size(); i-- > 0;) {
    const NinjaLine& line = lines[i];
    if (i + 1 < lines.size() && line.end > lines[i + 1].end) {
      if (builds == Builds::last) break;
      if (ordered) origin -= Duration(line.end);
    }
    if (outputs.insert(line.output).second) newest.emplace_back(origin + Duration(line.start), &line);
  }
  std::ranges::reverse(newest);

  std::vector<Edge> edges;
  std::map<std::tuple<int64_t, int64_t, std::string_view>, size_t> commands;
  for (const auto& [start, line] : newest) {
    Edge edge{.kind = kind_of_output(line->output),
              .directory = log.directory,
              .output = line->output,
              .started_at = start,
              .seconds = to_seconds(Duration(line->end - line->start))};
    edge.id = "ninja:" + edge.path();
    // A command with several outputs has a line for each. Its object or library stands for it, or else the first.
    const auto [command, is_new] = commands.try_emplace({line->start, line->end, line->hash}, edges.size());
    if (is_new) {
      edges.push_back(std::move(edge));
    } else if (edges[command->second].kind == EdgeKind::other && edge.kind != EdgeKind::other) {
      edges[command->second] = std::move(edge);
    }
  }
  return edges;
}

}  // namespace weft::client
