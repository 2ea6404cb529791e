#include "dashboards/reports/arch_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "common/cuda/gpus.hpp"
#include "common/text.hpp"

namespace weft::reports {
namespace {

constexpr double kUsableShareOfCap = 0.9;
// Every subset is tried. No toolkit has more architectures than this.
constexpr size_t kMostArchitectures = 16;

/// The targets of one capability, which are kept or dropped together.
using Units = std::vector<cuda::Targets>;

Units units_of(const cuda::Targets& targets) {
  Units units;
  for (const auto& target : targets) {
    if (units.empty() || units.back().begin()->arch.number != target.arch.number) units.emplace_back();
    units.back().insert(target);
  }
  return units;
}

bool is_plain_ptx(const cuda::Target& target) { return target.code == cuda::Code::ptx && target.arch.suffix == 0; }

// A build with PTX means to run on later GPUs. PTX moves to the newest architecture left, at no cost in time.
void keep_some_ptx(cuda::ArchList& list, const cuda::ArchList& built) {
  if (std::ranges::none_of(built.targets, is_plain_ptx) || std::ranges::any_of(list.targets, is_plain_ptx)) return;
  const auto newest = std::find_if(list.targets.rbegin(), list.targets.rend(),
                                   [](const auto& target) { return target.arch.suffix == 0; });
  if (newest == list.targets.rend()) return;
  const auto shared = built.made_from.find(newest->arch);
  list.targets.insert({shared == built.made_from.end() ? newest->arch : shared->second, cuda::Code::ptx});
}

std::string_view generation_of(const cuda::Targets& unit) {
  const cuda::Gpu* gpu = cuda::find_gpu(unit.begin()->arch.number);
  return gpu == nullptr ? "" : gpu->generation;
}

std::vector<cuda::ArchList> split_by_generation(const TimeModel& time, const cuda::ArchList& built, double budget) {
  const auto fits = [&](const cuda::Targets& targets) {
    return time.wall_seconds({targets, built.made_from}) <= budget;
  };
  Units generations;
  for (const auto& unit : units_of(built.targets)) {
    if (!fits(unit)) return {};
    if (generations.empty() || generation_of(generations.back()) != generation_of(unit)) generations.emplace_back();
    generations.back().insert(unit.begin(), unit.end());
  }
  std::vector<cuda::ArchList> jobs;
  for (const auto& generation : generations) {
    for (const auto& piece : fits(generation) ? Units{generation} : units_of(generation)) {
      cuda::Targets joined = jobs.empty() ? piece : jobs.back().targets;
      joined.insert(piece.begin(), piece.end());
      if (!jobs.empty() && fits(joined)) {
        jobs.back().targets = joined;
      } else {
        jobs.push_back({piece, built.made_from});
      }
    }
  }
  return jobs;
}

std::optional<int> gpu_named(std::string_view name) {
  const auto squeezed = [](std::string_view text) {
    std::string letters = lower(text);
    std::erase(letters, ' ');
    return letters;
  };
  const std::string wanted = squeezed(name);
  for (const auto& gpu : cuda::known_gpus()) {
    for (const auto& model : split(squeezed(gpu.names), ',')) {
      // "RTX 40" stands for the RTX 4090.
      const bool of_series = model.find("tx") == 1 && wanted.size() == model.size() + 2 && wanted.starts_with(model);
      if (wanted == model || of_series) return gpu.number;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<int> gpus_served(const cuda::Targets& targets) {
  std::set<int> numbers;
  for (const auto& gpu : cuda::known_gpus()) {
    if (!gpu.embedded) numbers.insert(gpu.number);
  }
  for (const auto& target : targets) numbers.insert(target.arch.number);
  std::erase_if(numbers, [&](int number) { return cuda::coverage(targets, number) == cuda::Coverage::none; });
  return {numbers.begin(), numbers.end()};
}

std::vector<int> parse_required_gpus(std::string_view text, const cuda::Targets& built) {
  std::string commas(text);
  std::ranges::replace(commas, ';', ',');
  std::vector<int> required;
  std::string rest;
  for (const auto& word : split(commas, ',')) {
    const auto named = gpu_named(word);
    if (named) required.push_back(*named);
    if (!named) rest += word + ",";
  }
  if (required.empty() || !rest.empty()) {
    for (const auto& target : cuda::parse_arch_list(rest, {}, built).targets) required.push_back(target.arch.number);
  }
  for (const int gpu : required) {
    if (cuda::coverage(built, gpu) != cuda::Coverage::none) continue;
    throw InputError(fmt::format("{} is required, but the build has no code for it; it has {}", cuda::describe_gpu(gpu),
                                 cuda::wrapper_list(built)));
  }
  return required;
}

Fit fit_architectures(const ArchModel& model, const TimeModel& time, const FitTerms& terms) {
  const cuda::ArchList& built = model.built;
  if (time.wall_seconds(built) <= terms.cap_seconds) return {built, true};
  const Units units = units_of(built.targets);
  if (units.size() > kMostArchitectures) {
    throw InputError(
        fmt::format("--fit chooses among at most {} architectures, and the build has {}; try lists with --keep",
                    kMostArchitectures, units.size()));
  }
  const double budget = terms.cap_seconds * kUsableShareOfCap;
  const std::vector<int> gpus = gpus_served(built.targets);
  Fit fit{built, false, split_by_generation(time, built, budget)};
  fit.sessions = static_cast<int>(std::min(std::ceil(time.wall_seconds(built) / budget), 1e6));
  std::optional<std::tuple<bool, int, int, int, double>> best;
  for (size_t subset = 1; subset < size_t{1} << units.size(); ++subset) {
    cuda::ArchList list{{}, built.made_from};
    for (size_t i = 0; i < units.size(); ++i) {
      if ((subset >> i & 1) != 0) list.targets.insert(units[i].begin(), units[i].end());
    }
    keep_some_ptx(list, built);
    const auto worse = [&](int gpu) { return model.serves_worse(list, gpu); };
    if (std::ranges::any_of(terms.required, worse)) continue;
    const double seconds = time.wall_seconds(list);
    int working = 0;
    int native = 0;
    for (const int gpu : seconds <= budget ? gpus : std::vector<int>()) {
      if (model.would_trap(list, gpu) || (!terms.trust_ptx && cuda::has_only_older_ptx(list.targets, gpu))) continue;
      const cuda::Coverage coverage = cuda::coverage(list.targets, gpu);
      working += coverage == cuda::Coverage::none ? 0 : 1;
      native += coverage == cuda::Coverage::native ? 1 : 0;
    }
    // A GPU that finds no code says so at once, which is better than one that traps.
    const auto traps = [&](int gpu) { return seconds <= budget && model.would_trap(list, gpu); };
    const auto trapping = static_cast<int>(std::ranges::count_if(gpus, traps));
    const std::tuple score(seconds <= budget, working, -trapping, native, -seconds);
    if (best && score <= *best) continue;
    best = score;
    fit.list = std::move(list);
    fit.fits = seconds <= budget;
  }
  return fit;
}

}  // namespace weft::reports
