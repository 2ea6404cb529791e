#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/cuda/ptx.hpp"
#include "common/cuda/targets.hpp"

namespace weft::cuda {

/// One row of the file that `nvcc --time` writes.
struct TimeRow {
  std::string source;
  std::string phase;
  std::string inputs;
  std::string output;
  std::string arch;
  double seconds = 0;  ///< wall time, as nvcc writes it
};

bool is_nvcc_time(std::string_view text);
/// Throws InputError with `name` and the line.
std::vector<TimeRow> parse_nvcc_time(std::string_view text, const std::string& name);

/// The device work of one compile for one virtual architecture. It is saved only when all that it feeds is dropped.
struct FrontEnd {
  Arch arch;
  double preprocess_seconds = 0;
  double cicc_seconds = 0;
  /// The cubins made from it, each with its ptxas time, and its own PTX or LTO IR where that is embedded.
  std::map<Target, double> products;
  Instructions instructions;
};

/// Groups the rows of one compile. What is left out is host work, which no trim saves.
std::vector<FrontEnd> front_ends(const std::vector<TimeRow>& rows);

}  // namespace weft::cuda
