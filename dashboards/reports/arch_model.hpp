#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/cuda/device_code.hpp"
#include "dashboards/reports/arch_code.hpp"
#include "dashboards/reports/build_costs.hpp"

namespace weft::reports {

/// A build's CPU time as a function of the targets that it keeps.
struct TimeModel {
  double fixed_seconds = 0;  ///< host compiles, links, and nvcc's own host work
  /// Summed over the sources that have the same one.
  std::vector<cuda::FrontEnd> front_ends;
  double wall_per_cpu_second = 0;
  double other_wall_seconds = 0;  ///< what the job does besides building

  double cpu_seconds(const cuda::ArchList& kept) const;
  double wall_seconds(const cuda::ArchList& kept) const;
};

/// How much of the build the profile saw.
struct Seen {
  int64_t files = 0;       ///< CUDA sources with a profile
  int64_t unfinished = 0;  ///< commands that failed or never ended
  std::optional<int64_t> expected_files;
  std::optional<double> fraction;  ///< unknown for a cut-off build whose plan was not found
  bool complete = true;
};

/// A file whose size is in question.
struct Binary {
  std::string name;
  int64_t bytes = 0;
  int64_t fatbin_bytes = 0;
  cuda::TargetBytes device_code;
};

struct ArchInput {
  BuildCosts costs;
  /// Without any, the links that were recorded stand in, and without those the objects.
  std::vector<Binary> binaries;
  std::optional<double> job_seconds;
  /// The user's word for how much of the build was done, from 0 to 1.
  std::optional<double> seen_fraction;
};

struct ArchModel {
  cuda::ArchList built;
  Seen seen;
  std::optional<TimeModel> measured;   ///< none where there is only a binary
  std::optional<TimeModel> projected;  ///< for the whole build, where `measured` is of a part
  std::vector<Binary> binaries;
  std::vector<Edge> sources;  ///< the profiled compiles
  CodeDifferences code;
  std::vector<std::string> warnings;

  /// What leaving out the rest would take from the binaries. PTX that is new to the build counts against it.
  int64_t bytes_saved(const cuda::Targets& kept) const;
  cuda::TargetBytes device_bytes() const;
  /// Whether that list would give the GPU code with traps that its present code does not have.
  bool would_trap(const cuda::ArchList& kept, int gpu) const;
  /// Whether it would lose its cubin or all its code, get older PTX, or meet such traps.
  bool serves_worse(const cuda::ArchList& kept, int gpu) const;
};

/// Throws InputError where there is neither a profile nor device code.
ArchModel build_arch_model(const ArchInput& input);

}  // namespace weft::reports
