#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/cuda/targets.hpp"

namespace weft::cuda {

/// The GPUs of one compute capability.
struct Gpu {
  int number = 0;
  std::string_view generation;
  std::string_view names;
  int first_toolkit = 0;
  int removed_in = 0;
  /// Jetson and the like, for which NVIDIA does not promise that a neighbour's cubin loads.
  bool embedded = false;
};

/// Oldest first.
std::span<const Gpu> known_gpus();
const Gpu* find_gpu(int number);

/// "sm_75 (7.5): T4, RTX 20".
std::string describe_gpu(int number);

/// Worst first.
enum class Coverage { none, jit, native };
std::string to_string(Coverage coverage);

/// How a GPU of that capability would run code that has these targets.
Coverage coverage(const Targets& targets, int gpu);

/// The virtual architecture whose code that GPU would run. None where it would run nothing.
std::optional<Arch> code_run_by(const ArchList& list, int gpu);

/// Whether all that the GPU has is PTX of an older generation. That loads, but it was compiled with the older GPU's
/// `__CUDA_ARCH__`, so it may trap or lack tensor cores.
bool has_only_older_ptx(const Targets& targets, int gpu);

}  // namespace weft::cuda
