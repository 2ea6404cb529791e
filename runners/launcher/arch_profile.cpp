#include "runners/launcher/arch_profile.hpp"

#include <algorithm>
#include <fstream>
#include <span>

#include "runners/launcher/platform.hpp"

namespace weft::launcher {
namespace {

void share_out(std::span<cuda::TimeRow> rows, double cpu_seconds) {
  double wall = 0;
  for (const auto& row : rows) wall += row.seconds;
  for (auto& row : rows) row.seconds = wall > 0 ? row.seconds / wall * cpu_seconds : 0;
}

// All that follows the first link is part of it, such as the compile of the device link's stub.
std::optional<double> seconds_linking(const std::vector<cuda::TimeRow>& rows) {
  std::optional<double> seconds;
  for (const auto& row : rows) {
    if (seconds || row.phase == "nvlink" || row.phase.ends_with("(linking)"))
      seconds = seconds.value_or(0) + row.seconds;
  }
  return seconds;
}

}  // namespace

std::vector<cuda::TimeRow> ArchProfile::whole_rows() const {
  const std::string text = read_file(file());
  return cuda::parse_nvcc_time(std::string_view(text).substr(0, text.rfind('\n') + 1), file().string());
}

// nvcc keeps its PTX only until it ends, and a binary holds none for most architectures.
void ArchProfile::read_ptx(const cuda::TimeRow& row) {
  const auto target = cuda::parse_target(row.arch);
  if (row.phase != "cicc" || !target || !row.output.ends_with(".ptx") || !fs::is_regular_file(row.output)) return;
  std::ifstream ptx(row.output);
  if (!ptx) return;
  for (const auto& [name, count] : cuda::count_instructions(ptx)) instructions_[target->arch][name] += count;
}

void ArchProfile::watch(int process) noexcept try {
  std::error_code error;
  const uintmax_t size = fs::file_size(file(), error);
  if (error || size == size_seen_) return;
  size_seen_ = size;
  const auto rows = whole_rows();
  const auto cpu = finished_children_cpu(process, "nvcc");
  if (cpu && rows.size() > rows_seen_) marks_.push_back({rows.size(), *cpu});
  while (rows_seen_ < rows.size()) read_ptx(rows[rows_seen_++]);
} catch (const std::exception&) {
  marks_.clear();  // `finish` meets the same fault, and reports it
}

ArchProfile::Parts ArchProfile::finish(double cpu_seconds) const {
  if (!fs::exists(file())) return {};
  auto rows = whole_rows();
  Mark done;
  for (const Mark& mark : marks_) {
    if (mark.rows > rows.size()) break;
    share_out(std::span(rows).subspan(done.rows, mark.rows - done.rows), mark.children_cpu - done.children_cpu);
    done = mark;
  }
  share_out(std::span(rows).subspan(done.rows), std::max(0.0, cpu_seconds - done.children_cpu));
  Parts parts{cuda::front_ends(rows), seconds_linking(rows)};
  for (auto& front : parts.front_ends) {
    if (instructions_.contains(front.arch)) front.instructions = instructions_.at(front.arch);
  }
  return parts;
}

}  // namespace weft::launcher
