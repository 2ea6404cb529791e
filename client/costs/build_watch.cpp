#include "client/costs/build_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "client/costs/cost_files.hpp"
#include "client/costs/ninja_log.hpp"
#include "client/costs/test_times.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

constexpr size_t kEntriesInQuickSearch = 3000;
constexpr size_t kEntriesInThoroughSearch = 100'000;
constexpr size_t kMostEdgesWatched = 150'000;
constexpr size_t kLongestRecord = 64 << 10;

// The rest of the path, if it is in that folder.
std::optional<std::string> path_below(const std::string& path, const std::string& folder) {
  if (path == folder) return "";
  if (!path.starts_with(folder + "/")) return std::nullopt;
  return path.substr(folder.size() + 1);
}

}  // namespace

BuildWatch::BuildWatch(Folders folders, Time began) : folders_(std::move(folders)), began_(began) {
  for (const auto& [folder, name] :
       {std::pair{folders_.job, "job"}, {folders_.source, "source"}, {folders_.session, "session"}}) {
    std::error_code ignored;
    roots_.emplace_back(folder.generic_string(), name);
    // A launcher sees its folder with the links resolved.
    if (const auto real = fs::weakly_canonical(folder, ignored); !real.empty())
      roots_.emplace_back(real.generic_string(), name);
  }
}

void BuildWatch::make_portable(Edge& edge) const {
  const std::string directory = edge.directory;
  for (const auto& [root, name] : roots_) {
    if (const auto rest = path_below(edge.source, root)) edge.source = *rest;
    if (const auto output = path_below(edge.output, root)) {
      edge.directory = name;
      edge.output = *output;
    } else if (const auto folder = edge.directory == directory ? path_below(directory, root) : std::nullopt) {
      edge.directory = folder->empty() ? name : name + "/" + *folder;
    }
  }
}

void BuildWatch::note(Edge edge, std::vector<Edge>& news) {
  const auto known = place_of_.find(edge.id);
  if (known == place_of_.end() && edges_.size() == kMostEdgesWatched) return;
  if (known == place_of_.end()) {
    place_of_[edge.id] = edges_.size();
    edges_.push_back(edge);
  } else if (Edge& old = edges_[known->second]; edge.finished && (!old.finished || old.seconds != edge.seconds)) {
    old = edge;
  } else {
    return;
  }
  news.push_back(std::move(edge));
}

void BuildWatch::read_records(std::vector<Edge>& news) {
  std::error_code error;
  const fs::path file = folders_.costs / kEdgeFile;
  if (!fs::is_regular_file(file, error)) return;
  // The job may have emptied the folder between two builds.
  if (fs::file_size(file, error) < static_cast<uintmax_t>(offset_)) offset_ = 0;
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(offset_);
  // A line without its end is still being written.
  for (std::string line; std::getline(stream, line) && !stream.eof(); offset_ += std::ssize(line) + 1) {
    try {
      if (line.size() > kLongestRecord) throw InputError("it is too long");
      Edge edge = edge_from_json(parse_json(line, "it"));
      build_folders_.insert(edge.directory);
      if (!edge.front_ends.empty() && profiled_folders_.insert(edge.directory).second)
        plan_ = read_build_plan(profiled_folders_);
      make_portable(edge);
      launched_.insert(edge.path());
      note(std::move(edge), news);
    } catch (const InputError&) {
      if (warnings_.empty()) warnings_.push_back(fmt::format("a damaged line of {} was skipped", kEdgeFile));
    }
  }
}

// A build folder outside the job's own may have logged earlier jobs too.
void BuildWatch::read_ninja_log(const fs::path& file, bool own, std::vector<Edge>& news) {
  std::error_code error;
  const uintmax_t size = fs::is_regular_file(file, error) ? fs::file_size(file, error) : 0;
  if (error || size == 0 || std::exchange(log_sizes_[file], size) == size) return;
  const Time written_at = modified_at(file);
  if (!own && written_at < began_) return;
  try {
    std::string text = decode_text_file(read_file(file));
    text.resize(text.rfind('\n') + 1);
    if (text.empty()) return;
    const NinjaLog log{file.filename().string(), file.parent_path().generic_string(), written_at};
    for (auto& edge : parse_ninja_log(text, log, own ? Builds::all : Builds::last)) {
      make_portable(edge);
      edge.id = "ninja:" + edge.path();
      if (!launched_.contains(edge.path())) note(std::move(edge), news);
    }
  } catch (const InputError& problem) {
    warnings_.emplace_back(problem.what());
  }
}

std::vector<Edge> BuildWatch::poll(bool thorough) {
  std::vector<Edge> news;
  read_records(news);
  const size_t entries = thorough ? kEntriesInThoroughSearch : kEntriesInQuickSearch;
  for (const auto& folder : {folders_.job, folders_.costs}) {
    for (const auto& file : find_cost_files(folder, entries, false).ninja_logs) read_ninja_log(file, true, news);
  }
  for (const auto& folder : build_folders_) read_ninja_log(fs::path(folder) / ".ninja_log", false, news);
  return news;
}

std::vector<reports::TestTime> BuildWatch::tests() {
  std::vector<fs::path> files = find_cost_files(folders_.costs, kEntriesInQuickSearch).test_reports;
  std::ranges::move(find_cost_files(folders_.job, kEntriesInThoroughSearch).test_reports, std::back_inserter(files));
  for (const auto& folder : build_folders_) {
    for (auto& file : find_cost_files(fs::path(folder) / "Testing", kEntriesInQuickSearch).test_reports) {
      if (modified_at(file) >= began_ && std::ranges::count(files, file) == 0) files.push_back(std::move(file));
    }
  }
  TestReports tests;
  for (const auto& file : files) {
    try {
      tests.add(decode_text_file(read_file(file)), file.filename().string());
    } catch (const InputError& problem) {
      warnings_.emplace_back(problem.what());
    }
  }
  return tests.take();
}

}  // namespace weft::client
