#include "client/costs/cost_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <fstream>

#include "client/costs/ninja_log.hpp"
#include "client/costs/nvcc_time_edges.hpp"
#include "client/costs/test_times.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

constexpr size_t kLargestCostFile = 256 << 20;
constexpr size_t kMostEntriesSearched = 200'000;

std::string head_of(const fs::path& file) {
  std::string head(4096, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(head.data(), static_cast<std::streamsize>(head.size()));
  head.resize(stream.gcount());
  return decode_text_file(head);
}

template <typename Item>
void append_all(std::vector<Item>& list, std::vector<Item> more) {
  std::ranges::move(more, std::back_inserter(list));
}

/// What is read and not yet merged.
struct CostsRead {
  reports::BuildCosts costs;
  std::vector<Edge> timed;
  TestReports tests;
};

void add_cost_file(const fs::path& file, CostsRead& read) {
  auto& [costs, timed, tests] = read;
  const std::string name = file.string();
  const std::string text = decode_text_file(read_file(file, kLargestCostFile));
  if (is_ninja_log(text) || name.ends_with(".ninja_log")) {
    const std::string folder = fs::weakly_canonical(fs::absolute(file).parent_path()).string();
    append_all(costs.edges, parse_ninja_log(text, {name, folder, modified_at(file)}));
  } else if (cuda::is_nvcc_time(text)) {
    append_all(timed, edges_of_nvcc_time(text, name));
    costs.warnings.push_back(
        fmt::format("{} has wall times, which stand in for CPU times; a busy machine distorts them", quote(name)));
  } else if (is_test_report(text)) {
    tests.add(text, name);
  } else if (trim(text).starts_with("{\"id\"") || file.filename() == kEdgeFile) {
    append_all(costs.edges, reports::parse_edges(text, name));
  } else {
    throw InputError({name}, fmt::format("this is no {}, .ninja_log, `nvcc --time` file or test report", kEdgeFile));
  }
}

void add_cost_folder(const fs::path& folder, CostsRead& read) {
  std::vector<fs::path> files;
  std::error_code error;
  if (fs::is_regular_file(folder / kEdgeFile, error)) files.push_back(folder / kEdgeFile);
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const bool is_csv = entry.path().extension() == ".csv" && entry.is_regular_file(error);
    if (is_csv && cuda::is_nvcc_time(head_of(entry.path()))) files.push_back(entry.path());
  }
  FoundFiles found = find_cost_files(folder, kMostEntriesSearched);
  append_all(files, std::move(found.ninja_logs));
  append_all(files, std::move(found.test_reports));
  if (files.empty()) {
    throw InputError({folder.string()},
                     "this folder holds no costs; build through `weft launch` with WEFT_COSTS set to it");
  }
  for (const auto& file : files) add_cost_file(file, read);
}

}  // namespace

reports::BuildCosts read_costs(const std::vector<std::string>& paths) {
  CostsRead read;
  for (const auto& path : paths) {
    std::error_code error;
    fs::is_directory(path, error) ? add_cost_folder(path, read) : add_cost_file(path, read);
  }
  reports::BuildCosts costs = std::move(read.costs);
  reports::merge_edges(costs.edges);
  add_nvcc_time_edges(costs.edges, std::move(read.timed));
  costs.tests = read.tests.take();
  std::set<std::string> folders;
  for (const auto& edge : costs.edges) {
    if (!edge.front_ends.empty() && !edge.directory.empty()) folders.insert(edge.directory);
  }
  costs.plan = read_build_plan(folders);
  return costs;
}

reports::Binary read_binary(const fs::path& path) {
  cuda::BinaryFile file(path);
  if (file.is_thin_archive()) throw InputError({path.string()}, "this is a thin archive; name the objects in it");
  const cuda::DeviceCode code = cuda::read_device_code(file);
  if (code.fatbins.empty() && !file.is_known()) {
    throw InputError(
        {path.string()},
        "this is no fatbin, no 64-bit ELF, PE or COFF file, nor an archive of them; unpack a package first");
  }
  return {path.string(), static_cast<int64_t>(file.size()), code.section_bytes, code.total()};
}

FoundFiles find_cost_files(const fs::path& folder, size_t most_entries, bool with_tests) {
  FoundFiles found;
  std::vector<fs::path> ctest_logs;
  size_t seen = 0;
  for (std::deque<fs::path> folders{folder}; !folders.empty() && seen < most_entries; folders.pop_front()) {
    std::error_code error;
    for (fs::directory_iterator entry(folders.front(), error);
         !error && entry != fs::directory_iterator() && ++seen <= most_entries; entry.increment(error)) {
      const std::string name = entry->path().filename().string();
      std::error_code ignored;
      if (entry->is_symlink(ignored)) continue;
      if (entry->is_directory(ignored)) {
        if (name != ".git" && name != "CMakeFiles" && name != "node_modules") folders.push_back(entry->path());
        continue;
      }
      if (!entry->is_regular_file(ignored)) continue;
      if (name.ends_with(".ninja_log")) found.ninja_logs.push_back(entry->path());
      const bool is_ctest_log = name.starts_with("LastTest") && name.ends_with(".log");
      if (with_tests && (is_ctest_log || name.ends_with(".xml") || name.ends_with(".json")) &&
          is_test_report(head_of(entry->path()))) {
        auto& files = is_ctest_log ? ctest_logs : found.test_reports;
        files.push_back(entry->path());
      }
    }
  }
  std::ranges::sort(found.ninja_logs);
  std::ranges::sort(found.test_reports);
  append_all(found.test_reports, std::move(ctest_logs));
  return found;
}

Time modified_at(const fs::path& file) {
  std::error_code error;
  const auto time = fs::last_write_time(file, error);
  return wall_clock() -
         (error ? Duration(0) : std::chrono::duration_cast<Duration>(fs::file_time_type::clock::now() - time));
}

}  // namespace weft::client
