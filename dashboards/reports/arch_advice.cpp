#include "dashboards/reports/arch_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/cuda/gpus.hpp"
#include "common/decimal.hpp"
#include "common/text.hpp"
#include "dashboards/reports/arch_fit.hpp"
#include "dashboards/reports/arch_warnings.hpp"

namespace weft::reports {
namespace {

using cuda::Coverage;

std::optional<int> toolkit_of(const std::optional<std::string>& text) {
  return text ? std::optional(cuda::parse_toolkit(*text)) : std::nullopt;
}

cuda::Targets targets_with(const cuda::Targets& targets, cuda::Arch arch) {
  cuda::Targets found = targets;
  std::erase_if(found, [&](const cuda::Target& target) { return target.arch != arch; });
  return found;
}

// Numbers alone keep what the build has for them. Any other spelling is taken at its word, as far as it has one.
cuda::ArchList resolve_keep(const cuda::ArchList& asked, const cuda::ArchList& built) {
  cuda::ArchList kept{{}, built.made_from};
  for (const auto& [arch, from] : asked.made_from) kept.made_from[arch] = from;
  for (const auto& target : asked.targets) {
    cuda::Targets own = targets_with(built.targets, target.arch);
    for (const char suffix : {'a', 'f'}) {
      if (own.empty() && asked.bare) own = targets_with(built.targets, {target.arch.number, suffix});
    }
    if (own.empty() || (!asked.bare && target.code != cuda::Code::ptx && !own.contains(target))) {
      throw InputError(fmt::format("the build has no {}, so its cost is not known; keep some of {}", to_string(target),
                                   cuda::wrapper_list(built.targets)));
    }
    if (!asked.bare) {
      kept.targets.insert(target);
      const cuda::Target lto{target.arch, cuda::Code::lto};
      if (!asked.names_code && target.code == cuda::Code::cubin && own.contains(lto)) kept.targets.insert(lto);
      continue;
    }
    // PyTorch's 8.0 asks for no PTX.
    const bool wants_ptx = asked.targets.contains({target.arch, cuda::Code::ptx}) || own.size() == 1;
    std::erase_if(own, [&](const cuda::Target& other) { return other.code == cuda::Code::ptx && !wants_ptx; });
    kept.targets.merge(own);
  }
  return kept;
}

Json spellings(const cuda::ArchList& list) {
  return {{"cmake", cuda::cmake_list(list.targets)},
          {"torch", cuda::torch_list(list.targets)},
          {"gencode", cuda::gencode_list(list)},
          {"wrapper", cuda::wrapper_list(list.targets)},
          {"toolkits", cuda::toolkits_for(list.targets)}};
}

std::string gpu_names(int number) {
  const cuda::Gpu* gpu = cuda::find_gpu(number);
  return gpu == nullptr ? "" : std::string(gpu->names);
}

// The GPUs that the change leaves worse off, at that level.
std::vector<int> gpus_left_at(Coverage level, const cuda::Targets& now, const cuda::Targets& kept) {
  std::vector<int> gpus;
  for (const int gpu : gpus_served(now)) {
    if (cuda::coverage(kept, gpu) == level && cuda::coverage(now, gpu) > level) gpus.push_back(gpu);
  }
  return gpus;
}

Json descriptions_of(const std::vector<int>& gpus) {
  Json texts = Json::array();
  for (const int gpu : gpus) texts.push_back(cuda::describe_gpu(gpu));
  return texts;
}

Json capabilities_of(const std::vector<int>& gpus) {
  Json texts = Json::array();
  for (const int gpu : gpus) texts.push_back(cuda::capability({gpu}));
  return texts;
}

Json gpu_rows(const ArchModel& model, const cuda::ArchList& list) {
  const cuda::Targets& now = model.built.targets;
  const cuda::Targets& kept = list.targets;
  cuda::Targets either = now;
  either.insert(kept.begin(), kept.end());
  Json rows = Json::array();
  for (const int gpu : gpus_served(either)) {
    rows.push_back({{"capability", cuda::capability({gpu})},
                    {"names", gpu_names(gpu)},
                    {"now", to_string(cuda::coverage(now, gpu))},
                    {"predicted", to_string(cuda::coverage(kept, gpu))},
                    {"older_ptx", cuda::has_only_older_ptx(kept, gpu)},
                    {"traps", model.would_trap(list, gpu)}});
  }
  return rows;
}

// A front end that several architectures share is listed once, under its own.
Json phase_seconds(const TimeModel& time, cuda::Arch arch) {
  double preprocess = 0;
  double cicc = 0;
  double ptxas = 0;
  for (const auto& front : time.front_ends) {
    const bool has_own_row =
        std::ranges::any_of(front.products, [&](const auto& made) { return made.first.arch == front.arch; });
    if ((has_own_row ? front.arch : front.products.begin()->first.arch) == arch) {
      preprocess += front.preprocess_seconds;
      cicc += front.cicc_seconds;
    }
    for (const auto& [target, seconds] : front.products) ptxas += target.arch == arch ? seconds : 0;
  }
  return {{"preprocess", rounded(preprocess)}, {"cicc", rounded(cicc)}, {"ptxas", rounded(ptxas)}};
}

Json architecture_row(const ArchModel& model, cuda::Arch arch, const cuda::Targets& kept) {
  const cuda::Targets own = targets_with(model.built.targets, arch);
  cuda::ArchList without = model.built;
  std::erase_if(without.targets, [&](const cuda::Target& target) { return target.arch == arch; });
  const auto& time = model.measured;
  const auto from = model.built.made_from.find(arch);
  const auto lost = gpus_left_at(Coverage::none, model.built.targets, without.targets);
  const auto jit = gpus_left_at(Coverage::jit, model.built.targets, without.targets);
  return {{"arch", to_string(arch)},
          {"capability", cuda::capability(arch)},
          {"entry", own.contains({arch, cuda::Code::lto}) ? cuda::wrapper_list(own) : cuda::cmake_list(own)},
          {"cubin", own.contains({arch, cuda::Code::cubin})},
          {"ptx", own.contains({arch, cuda::Code::ptx})},
          {"made_from", from == model.built.made_from.end() ? Json() : Json("compute_" + to_string(from->second))},
          {"kept", !targets_with(kept, arch).empty()},
          {"cpu_seconds", time ? Json(rounded(time->cpu_seconds(model.built) - time->cpu_seconds(without))) : Json()},
          {"phases", time ? phase_seconds(*time, arch) : Json()},
          {"bytes", model.binaries.empty() ? Json() : Json(model.bytes_saved(without.targets))},
          {"gpus", gpu_names(arch.number)},
          {"gpus_lost", descriptions_of(lost)},
          {"gpus_jit", descriptions_of(jit)},
          {"capabilities_lost", capabilities_of(lost)},
          {"capabilities_jit", capabilities_of(jit)}};
}

Json now_and_predicted(const Json& now = {}, const Json& predicted = {}) {
  return {{"now", now}, {"predicted", predicted}};
}

Json predicted_times(const std::optional<TimeModel>& time, const cuda::ArchList& built, const cuda::ArchList& kept) {
  if (!time) return {{"cpu_seconds", now_and_predicted()}, {"seconds", now_and_predicted()}};
  return {{"cpu_seconds", now_and_predicted(rounded(time->cpu_seconds(built)), rounded(time->cpu_seconds(kept)))},
          {"seconds", now_and_predicted(rounded(time->wall_seconds(built)), rounded(time->wall_seconds(kept)))}};
}

Json predicted_bytes(const ArchModel& model, int64_t Binary::* size, const cuda::Targets& kept) {
  if (model.binaries.empty()) return now_and_predicted();
  int64_t now = 0;
  for (const auto& binary : model.binaries) now += binary.*size;
  return now_and_predicted(now, now - model.bytes_saved(kept));
}

Json fit_to_json(const Fit& fit, const TimeModel& time, double cap_seconds) {
  Json jobs = Json::array();
  for (const auto& list : fit.split) {
    std::vector<std::string> native;
    for (const int gpu : gpus_served(list.targets)) {
      if (cuda::coverage(list.targets, gpu) == Coverage::native) native.push_back(gpu_names(gpu));
    }
    jobs.push_back(
        {{"list", spellings(list)}, {"seconds", rounded(time.wall_seconds(list))}, {"gpus", join(native, ", ")}});
  }
  return {{"cap_seconds", cap_seconds},
          {"sessions", fit.sessions},
          {"fits", fit.fits},
          {"list", spellings(fit.list)},
          {"seconds", rounded(time.wall_seconds(fit.list))},
          {"split", jobs}};
}

}  // namespace

double parse_seen_fraction(std::string_view text) {
  const bool percent = text.ends_with('%');
  const double fraction =
      parse_decimal(text.substr(0, text.size() - (percent ? 1 : 0))).value_or(0) / (percent ? 100 : 1);
  if (fraction < 0.0001 || fraction > 1)
    throw InputError(fmt::format("{} is no share of a build; write it as 50%", quote(text)));
  return fraction;
}

Json advise_arch(const ArchInput& input, const ArchQuestion& question) {
  const ArchModel model = build_arch_model(input);
  const cuda::ArchList& built = model.built;
  const auto toolkit = toolkit_of(question.toolkit);
  const auto required = question.require ? parse_required_gpus(*question.require, built.targets) : std::vector<int>();

  cuda::ArchList kept = built;
  Json fit;
  if (question.fit) {
    const double cap = to_seconds(parse_duration(*question.fit));
    if (!model.measured) throw InputError("--fit needs times; build through `weft launch` with WEFT_PROFILE=arch");
    const TimeModel& whole = model.projected ? *model.projected : *model.measured;
    const Fit found = fit_architectures(model, whole, {cap, required, question.trust_ptx});
    fit = fit_to_json(found, whole, cap);
    kept = found.list;
  }
  if (question.keep) kept = resolve_keep(cuda::parse_arch_list(*question.keep, toolkit, built.targets), built);

  Json advice = {{"seen",
                  {{"files", model.seen.files},
                   {"expected_files", or_null(model.seen.expected_files)},
                   {"unfinished", model.seen.unfinished},
                   {"fraction", or_null(model.seen.fraction)},
                   {"complete", model.seen.complete}}}};
  advice.update(predicted_times(model.measured, built, kept));
  advice["bytes"] = predicted_bytes(model, &Binary::bytes, kept.targets);
  advice["fatbin_bytes"] = predicted_bytes(model, &Binary::fatbin_bytes, kept.targets);
  advice["sized_files"] = Json::array();
  for (const auto& binary : model.binaries) advice["sized_files"].push_back(binary.name);
  advice["projected"] = model.projected ? predicted_times(model.projected, built, kept) : Json();
  advice["fixed_cpu_seconds"] = model.measured ? Json(rounded(model.measured->fixed_seconds)) : Json();
  std::set<cuda::Arch> architectures;
  for (const auto& target : built.targets) architectures.insert(target.arch);
  for (const auto& arch : architectures) advice["architectures"].push_back(architecture_row(model, arch, kept.targets));
  advice["gpus"] = gpu_rows(model, kept);
  advice["gpus_lost"] = descriptions_of(gpus_left_at(Coverage::none, built.targets, kept.targets));
  advice["gpus_jit"] = descriptions_of(gpus_left_at(Coverage::jit, built.targets, kept.targets));
  advice["list"] = spellings(kept);
  advice["fit"] = fit;
  advice["warnings"] = arch_warnings(model, kept, required, toolkit);
  return advice;
}

Json describe_arch_list(const std::string& list, const std::optional<std::string>& toolkit) {
  const cuda::ArchList parsed = cuda::parse_arch_list(list, toolkit_of(toolkit));
  return {{"list", spellings(parsed)},
          {"gpus", gpu_rows({.built = parsed}, parsed)},
          {"warnings", cuda::unknown_arch_warnings(parsed.targets)}};
}

}  // namespace weft::reports
