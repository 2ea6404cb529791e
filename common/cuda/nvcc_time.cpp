#include "common/cuda/nvcc_time.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/decimal.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace weft::cuda {
namespace {

// Nothing is quoted, but nvcc puts a space before each of its own commas. A file saved by another tool may not.
std::vector<std::string> time_fields(std::string_view line) {
  const std::string_view separator = line.find(" , ") == std::string_view::npos ? "," : " ,";
  std::vector<std::string> fields;
  for (size_t at = 0;;) {
    const size_t end = line.find(separator, at);
    fields.emplace_back(trim(line.substr(at, end == std::string_view::npos ? end : end - at)));
    if (end == std::string_view::npos) return fields;
    at = end + separator.size();
  }
}

// By phase, never by the arch column: cudafe++ and the host compile carry an architecture, yet stay when it goes.
bool is_device_preprocessing(const TimeRow& row) {
  return row.phase.find("preprocessing") != std::string::npos && !row.arch.empty();
}

// The row without a name is the check of PTX from which no cubin is made.
bool is_device_compile(const TimeRow& row) { return row.phase == "cicc" || row.phase.empty(); }

}  // namespace

bool is_nvcc_time(std::string_view text) { return trim(text).starts_with("source file name"); }

std::vector<TimeRow> parse_nvcc_time(std::string_view text, const std::string& name) {
  std::vector<TimeRow> rows;
  int number = 0;
  for (const auto& line : split(text, '\n')) {
    ++number;
    if (trim(line).empty() || is_nvcc_time(line)) continue;
    const auto fields = time_fields(line);
    const auto milliseconds = fields.size() == 8 && fields[7] == "ms" ? parse_decimal(fields[6]) : std::nullopt;
    if (!milliseconds) {
      throw InputError({name, number}, fmt::format("{} is no row of `nvcc --time`; remove the line", quote(line)));
    }
    rows.push_back({fields[0], fields[1], fields[2], fields[3], fields[4], *milliseconds / 1000});
  }
  return rows;
}

std::vector<FrontEnd> front_ends(const std::vector<TimeRow>& rows) {
  std::map<Arch, FrontEnd> fronts;
  std::map<std::string, Arch> writer_of;
  for (const auto& row : rows) {
    const auto target = parse_target(row.arch);
    if (!target || !(is_device_preprocessing(row) || is_device_compile(row))) continue;
    FrontEnd& front = fronts[target->arch];
    front.arch = target->arch;
    double& seconds = is_device_compile(row) ? front.cicc_seconds : front.preprocess_seconds;
    seconds += row.seconds;
    if (row.phase == "cicc") writer_of[row.output] = target->arch;
  }
  for (const auto& row : rows) {
    if (row.phase == "ptxas") {
      const auto target = parse_target(row.arch);
      if (!target) continue;
      const Arch from = writer_of.contains(row.inputs) ? writer_of.at(row.inputs) : target->arch;
      fronts[from].arch = from;
      fronts[from].products[{target->arch, Code::cubin}] += row.seconds;
    } else if (row.phase == "fatbinary") {
      for (const auto& [output, arch] : writer_of) {
        if (row.inputs.find(output) == std::string::npos) continue;
        fronts[arch].products.try_emplace({arch, output.ends_with(".ptx") ? Code::ptx : Code::lto}, 0);
      }
    }
  }
  std::vector<FrontEnd> list;
  for (auto& [arch, front] : fronts) {
    if (front.products.empty()) front.products[{arch, Code::ptx}] = 0;
    list.push_back(std::move(front));
  }
  return list;
}

}  // namespace weft::cuda
