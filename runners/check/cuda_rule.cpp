#include <fmt/format.h>

#include <algorithm>

#include "common/cuda/gpus.hpp"
#include "common/text.hpp"
#include "runners/check/rules.hpp"

namespace weft::check {
namespace {

bool has_kernels(const Binary& binary) { return !binary.device_code.total().empty(); }

// Code for sm_90a alone is picked at run time where it fits, and LTO IR is an input to a link.
bool is_meant_for_all(const cuda::TargetBytes& fatbin) {
  return std::ranges::any_of(
      fatbin, [](const auto& entry) { return entry.first.arch.suffix == 0 && entry.first.code != cuda::Code::lto; });
}

void judge_gpu(const Binary& binary, int gpu, Findings& findings) {
  const cuda::Targets all = cuda::targets_of(binary.device_code.total());
  const std::string fix =
      fmt::format("Add {} to CMAKE_CUDA_ARCHITECTURES, or {} to TORCH_CUDA_ARCH_LIST", gpu, cuda::capability({gpu}));
  const auto finding = [&](std::string message, const std::string& more) {
    return Finding{"cuda", binary.file, binary.member, std::move(message), fix + more};
  };
  const auto& fatbins = binary.device_code.fatbins;
  const auto lacking = std::ranges::count_if(fatbins, [&](const cuda::TargetBytes& fatbin) {
    return is_meant_for_all(fatbin) && cuda::coverage(cuda::targets_of(fatbin), gpu) == cuda::Coverage::none;
  });
  const cuda::Coverage best = cuda::coverage(all, gpu);
  if (best == cuda::Coverage::none) {
    std::vector<std::string> names;
    for (const cuda::Target& target : all) names.push_back(to_string(target));
    findings.breaches.push_back(
        finding(fmt::format("has no code for {}; it has {}", cuda::describe_gpu(gpu), join(names, ", ")), "."));
  } else if (lacking > 0) {
    findings.breaches.push_back(finding(fmt::format("has no code for {} in {} of its {} compiled sources",
                                                    cuda::describe_gpu(gpu), lacking, fatbins.size()),
                                        ", for every source and every static library in it."));
  } else if (best == cuda::Coverage::jit) {
    findings.notes.push_back(finding(
        fmt::format("has only PTX for {}, which the driver compiles at first use", cuda::describe_gpu(gpu)), "."));
  }
}

}  // namespace

void judge_device_code(const Packages& packages, const std::set<int>& gpus, Findings& findings) {
  const auto holds_kernels = [](const Package& package) { return std::ranges::any_of(package.binaries, has_kernels); };
  const auto is_unread = [](const Binary& binary) { return !binary.device_code_error.empty(); };
  const bool found_any = std::ranges::any_of(packages, holds_kernels);
  const auto is_native = [](const Package& package) {
    if (package.kind >= Package::Kind::wheel) return !package.is_for_any_platform;
    return package.kind == Package::Kind::archive && !package.binaries.empty();
  };
  const auto could_hold = [](const Package& package) { return package.is_installable() || !package.binaries.empty(); };
  const bool has_suspects = std::ranges::any_of(packages, could_hold);
  for (const Package& package : packages) {
    for (const Binary& binary : package.binaries) {
      if (!has_kernels(binary)) continue;
      for (const int gpu : gpus) judge_gpu(binary, gpu, findings);
    }
    if (holds_kernels(package) || !package.error.empty() || std::ranges::any_of(package.binaries, is_unread)) continue;
    // Beside a package with kernels there may be a pure one, an sdist or a test program.
    const bool is_expected = found_any ? is_native(package) : could_hold(package) || !has_suspects;
    if (!is_expected) continue;
    findings.breaches.push_back({"cuda", package.path, "", "has no device code at all",
                                 "See that the build found nvcc and compiled the CUDA sources; many skip them on a "
                                 "machine with no GPU unless told, as by FORCE_CUDA=1."});
  }
}

}  // namespace weft::check
