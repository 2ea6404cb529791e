#include "common/cuda/gpus.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::cuda {
namespace {

constexpr Gpu kGpus[] = {
    {30, "Kepler", "K10, GTX 680", 402, 1100},
    {35, "Kepler", "K20, K40, GTX 780", 500, 1200},
    {37, "Kepler", "K80", 605, 1200},
    {50, "Maxwell", "M10, GTX 750", 600, 1300},
    {52, "Maxwell", "M40, M60, GTX 980", 605, 1300},
    {53, "Maxwell", "Jetson Nano, Jetson TX1", 700, 1300, true},
    {60, "Pascal", "P100", 800, 1300},
    {61, "Pascal", "P4, P40, GTX 10", 800, 1300},
    {62, "Pascal", "Jetson TX2", 800, 1300, true},
    {70, "Volta", "V100, Titan V", 900, 1300},
    {72, "Volta", "Jetson Xavier", 900, 1300, true},
    {75, "Turing", "T4, RTX 20, GTX 16", 1000},
    {80, "Ampere", "A100, A30", 1100},
    {86, "Ampere", "A10, A40, RTX 30", 1101},
    {87, "Ampere", "Jetson Orin", 1104, 0, true},
    {88, "Ampere", "embedded parts", 1300, 0, true},
    {89, "Ada", "L4, L40, RTX 40", 1108},
    {90, "Hopper", "H100, H200, GH200", 1108},
    {100, "Blackwell", "B200, GB200", 1208},
    {101, "Blackwell", "Jetson Thor before CUDA 13", 1208, 1300, true},
    {103, "Blackwell", "B300, GB300", 1209},
    {110, "Blackwell", "Jetson T5000", 1300, 0, true},
    {120, "Blackwell RTX", "RTX 50, RTX PRO 6000", 1208},
    {121, "Blackwell RTX", "GB10", 1209},
};

bool runs_on(const Target& target, int gpu) {
  const Arch arch = target.arch;
  if (target.code == Code::lto) return false;  // an input to a device link, which no driver loads
  if (arch.number == gpu) return true;
  if (arch.suffix == 'a' || arch.number > gpu) return false;
  if (target.code == Code::ptx && arch.suffix == 0) return true;
  const Gpu* known = find_gpu(gpu);
  return arch.number / 10 == gpu / 10 && (known == nullptr || !known->embedded);
}

}  // namespace

std::span<const Gpu> known_gpus() { return kGpus; }

const Gpu* find_gpu(int number) {
  const auto* found = std::ranges::find(kGpus, number, &Gpu::number);
  return found == std::end(kGpus) ? nullptr : found;
}

std::string describe_gpu(int number) {
  const Gpu* gpu = find_gpu(number);
  return fmt::format("sm_{} ({}){}{}", number, capability({number}), gpu ? ": " : "", gpu ? gpu->names : "");
}

std::string to_string(Coverage coverage) {
  if (coverage == Coverage::native) return "native";
  return coverage == Coverage::jit ? "jit" : "none";
}

Coverage coverage(const Targets& targets, int gpu) {
  Coverage best = Coverage::none;
  for (const auto& target : targets) {
    if (runs_on(target, gpu)) best = std::max(best, target.code == Code::cubin ? Coverage::native : Coverage::jit);
  }
  return best;
}

// The driver takes the newest cubin that fits, and else the newest PTX.
std::optional<Arch> code_run_by(const ArchList& list, int gpu) {
  const Code code = coverage(list.targets, gpu) == Coverage::native ? Code::cubin : Code::ptx;
  std::optional<Arch> newest;
  for (const auto& target : list.targets) {
    if (target.code == code && runs_on(target, gpu)) newest = target.arch;
  }
  return newest && code == Code::cubin && list.made_from.contains(*newest) ? list.made_from.at(*newest) : newest;
}

bool has_only_older_ptx(const Targets& targets, int gpu) {
  return coverage(targets, gpu) == Coverage::jit && code_run_by({targets}, gpu)->number / 10 < gpu / 10;
}

}  // namespace weft::cuda
