#pragma once

#include <map>
#include <optional>
#include <vector>

#include "common/cuda/nvcc_time.hpp"
#include "runners/launcher/scratch_file.hpp"

namespace weft::launcher {

/// Splits one nvcc compile's CPU time among its architectures.
///
/// `nvcc --time` gives wall time, which a busy machine or --threads distorts. But nvcc writes each row as the phase's
/// process ends, so the CPU time that its children gained since the last row belongs to the new one.
class ArchProfile {
 public:
  explicit ArchProfile(fs::path file) : file_(std::move(file)) {}

  /// For `nvcc --time`.
  const fs::path& file() const { return file_.path(); }

  /// Call it often while nvcc runs.
  void watch(int process) noexcept;

  struct Parts {
    std::vector<cuda::FrontEnd> front_ends;
    std::optional<double> link_seconds;  ///< where the command went on to link
  };
  /// Where the children could not be watched, shares of wall time stand in.
  Parts finish(double cpu_seconds) const;

 private:
  struct Mark {
    size_t rows = 0;
    double children_cpu = 0;
  };

  std::vector<cuda::TimeRow> whole_rows() const;
  void read_ptx(const cuda::TimeRow& row);

  ScratchFile file_;
  uintmax_t size_seen_ = 0;
  std::vector<Mark> marks_;
  size_t rows_seen_ = 0;
  std::map<cuda::Arch, cuda::Instructions> instructions_;
};

}  // namespace weft::launcher
