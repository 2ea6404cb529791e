#include "dashboards/reports/arch_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/cuda/gpus.hpp"
#include "common/text.hpp"
#include "dashboards/reports/arch_fit.hpp"
#include "dashboards/reports/statistics.hpp"

namespace weft::reports {
namespace {

using Warnings = std::vector<std::string>;

std::string describe_gpus(const std::vector<int>& gpus) {
  std::vector<std::string> texts;
  for (const int number : gpus) {
    const cuda::Gpu* gpu = cuda::find_gpu(number);
    texts.push_back(cuda::capability({number}) +
                    (gpu == nullptr ? "" : fmt::format(" ({})", split(gpu->names, ',')[0])));
  }
  return join(texts, ", ");
}

void warn_of_older_ptx(const ArchModel& model, const cuda::ArchList& kept, Warnings& warnings) {
  std::map<cuda::Arch, std::vector<int>> gpus_by_ptx;
  for (const int gpu : gpus_served(model.built.targets)) {
    if (cuda::has_only_older_ptx(kept.targets, gpu) && model.serves_worse(kept, gpu))
      gpus_by_ptx[*cuda::code_run_by(kept, gpu)].push_back(gpu);
  }
  for (const auto& [arch, gpus] : gpus_by_ptx) {
    warnings.push_back(
        fmt::format("{} would have only the PTX of compute_{}, an older generation: it may load and then trap, or run "
                    "without tensor cores; test it on such a GPU",
                    describe_gpus(gpus), to_string(arch)));
  }
}

void warn_of_poorer_code(const ArchModel& model, const cuda::ArchList& kept, Warnings& warnings) {
  std::map<std::pair<cuda::Arch, cuda::Arch>, std::vector<int>> moves;
  std::set<cuda::Arch> unmentioned;
  for (const int gpu : gpus_served(kept.targets)) {
    const cuda::Arch then = *cuda::code_run_by(kept, gpu);
    moves[{then, cuda::code_run_by(model.built, gpu).value_or(then)}].push_back(gpu);
    unmentioned.insert(then);
  }
  for (const auto& [move, gpus] : moves) {
    const std::string difference = model.code.describe(move.first, move.second);
    if (difference.empty()) continue;
    const bool traps = model.would_trap(kept, gpus[0]);
    warnings.push_back(fmt::format("{} would run code that may {}: {}", describe_gpus(gpus),
                                   traps ? "crash" : "be slower", difference));
    if (traps) unmentioned.erase(move.first);
  }
  if (!model.measured) return;
  // Code that traps on its own GPUs is worth knowing of, though no change causes it.
  for (const cuda::Arch arch : unmentioned) {
    const auto& others = model.measured->front_ends;
    const auto sounder = std::ranges::find_if(
        others, [&](const cuda::FrontEnd& other) { return model.code.loss(arch, other.arch).shortfall.traps > 0; });
    if (sounder != others.end())
      warnings.push_back(model.code.describe(arch, sounder->arch) + "; its kernels may crash on any GPU");
  }
}

// Kernels behind `#if __CUDA_ARCH__ >= 800` load on an older GPU and do nothing.
void warn_of_empty_kernels(const ArchModel& model, const cuda::Targets& kept, Warnings& warnings) {
  constexpr double kSuspectShare = 0.3;
  std::vector<Binary> files;
  files.reserve(model.sources.size());
  for (const auto& source : model.sources) files.push_back({source.source, 0, 0, source.device_code});
  std::map<cuda::Target, std::vector<std::string>> suspects;
  for (const auto& file : files.empty() ? model.binaries : files) {
    std::vector<double> sizes;
    for (const auto& [target, bytes] : file.device_code) {
      if (target.code == cuda::Code::cubin) sizes.push_back(static_cast<double>(bytes));
    }
    for (const auto& [target, bytes] : file.device_code) {
      const bool small = target.code == cuda::Code::cubin && static_cast<double>(bytes) < kSuspectShare * median(sizes);
      if (small && kept.contains(target)) suspects[target].push_back(file.name);
    }
  }
  for (const auto& [target, names] : suspects) {
    warnings.push_back(fmt::format("in {}, {} is far smaller than the other cubins; its kernels may be empty",
                                   first_and_others(names), to_string(target)));
  }
}

// Coverage is told for the build as a whole, but a source with a list of its own can lose more.
void warn_of_stranded_sources(const ArchModel& model, const cuda::Targets& kept, Warnings& warnings) {
  std::vector<std::string> stranded;
  for (const auto& source : model.sources) {
    const auto keeps_some = [&](const cuda::FrontEnd& front) {
      return kept.contains({front.arch, cuda::Code::ptx}) ||
             std::ranges::any_of(front.products, [&](const auto& product) { return kept.contains(product.first); });
    };
    if (std::ranges::none_of(source.front_ends, keeps_some)) stranded.push_back(source.source);
  }
  if (!stranded.empty())
    warnings.push_back(fmt::format("{} would have no device code left", first_and_others(stranded)));
}

void warn_of_mismatched_binaries(const ArchModel& model, Warnings& warnings) {
  if (model.binaries.empty()) return;
  const cuda::Targets found = cuda::targets_of(model.device_bytes());
  cuda::Targets prebuilt;
  cuda::Targets missing;
  std::ranges::set_difference(found, model.built.targets, std::inserter(prebuilt, prebuilt.end()));
  std::ranges::set_difference(model.built.targets, found, std::inserter(missing, missing.end()));
  // A device link turns PTX and LTO IR into cubins, and keeps only those.
  std::erase_if(missing, [&](const cuda::Target& target) { return found.contains({target.arch, cuda::Code::cubin}); });
  if (!prebuilt.empty()) {
    warnings.push_back(
        fmt::format("the binary has {}, which this build did not compile; `weft launch --prune` trims "
                    "prebuilt libraries",
                    cuda::wrapper_list(prebuilt)));
  }
  if (!missing.empty()) {
    warnings.push_back(
        fmt::format("the binary has no {}, which was compiled; is it from this build?", cuda::wrapper_list(missing)));
  }
}

void warn_of_kept_targets(const ArchModel& model, const cuda::ArchList& kept, std::optional<int> toolkit,
                          Warnings& warnings) {
  const auto is_ptx = [](const cuda::Target& target) { return target.code == cuda::Code::ptx; };
  const bool had_ptx = std::ranges::any_of(model.built.targets, is_ptx);
  if (had_ptx && std::ranges::none_of(kept.targets, is_ptx)) {
    warnings.push_back(fmt::format("no PTX is kept, so future GPUs will not work; {0}-real;{0}-virtual would add it",
                                   kept.targets.rbegin()->arch.number));
  }
  for (const auto& target : kept.targets) {
    if (!model.built.targets.contains(target)) {
      warnings.push_back(fmt::format("{} is not in the build; its size is {}", to_string(target),
                                     had_ptx ? "taken to be that of the PTX that is" : "not counted"));
    }
    if (target.code == cuda::Code::cubin && kept.made_from.contains(target.arch)) {
      warnings.push_back(fmt::format("{} shares the work of compute_{}, which only the -gencode list can say",
                                     to_string(target), to_string(kept.made_from.at(target.arch))));
    }
    const std::string objection = toolkit ? cuda::toolkit_objection(target.arch, *toolkit) : "";
    if (!objection.empty() && std::ranges::count(warnings, objection) == 0) warnings.push_back(objection);
  }
}

}  // namespace

std::vector<std::string> arch_warnings(const ArchModel& model, const cuda::ArchList& kept,
                                       const std::vector<int>& required, std::optional<int> toolkit) {
  Warnings warnings = model.warnings;
  for (const int gpu : required) {
    if (!model.serves_worse(kept, gpu)) continue;
    warnings.push_back(fmt::format("{} is required, and this list serves it worse than now", cuda::describe_gpu(gpu)));
  }
  warn_of_poorer_code(model, kept, warnings);
  warn_of_older_ptx(model, kept, warnings);
  for (auto& warning : cuda::unknown_arch_warnings(kept.targets)) warnings.push_back(std::move(warning));
  warn_of_kept_targets(model, kept, toolkit, warnings);
  warn_of_stranded_sources(model, kept.targets, warnings);
  warn_of_empty_kernels(model, kept.targets, warnings);
  warn_of_mismatched_binaries(model, warnings);
  return warnings;
}

}  // namespace weft::reports
