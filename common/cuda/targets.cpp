#include "common/cuda/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/cuda/gpus.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace weft::cuda {
namespace {

constexpr std::pair<std::string_view, Code> kPrefixes[] = {
    {"sm_", Code::cubin}, {"compute_", Code::ptx}, {"lto_", Code::lto}};

std::string toolkit_name(int toolkit) { return fmt::format("{}.{}", toolkit / 100, toolkit % 100); }

int first_toolkit(Arch arch, const Gpu& gpu) {
  if (arch.suffix == 0) return gpu.first_toolkit;
  return std::max(gpu.first_toolkit, arch.suffix == 'a' ? 1200 : 1209);
}

std::map<Arch, std::set<Code>> by_arch(const Targets& targets) {
  std::map<Arch, std::set<Code>> codes;
  for (const auto& target : targets) {
    if (target.code != Code::lto) codes[target.arch].insert(target.code);
  }
  return codes;
}

}  // namespace

std::string to_string(Arch arch) { return std::to_string(arch.number) + std::string(arch.suffix ? 1 : 0, arch.suffix); }

std::string capability(Arch arch) { return to_string(arch).insert(std::to_string(arch.number).size() - 1, "."); }

std::string to_string(const Target& target) {
  return std::string(kPrefixes[static_cast<int>(target.code)].first) + to_string(target.arch);
}

std::optional<Arch> parse_arch(std::string_view text) {
  Arch arch;
  if (text.ends_with('a') || text.ends_with('f')) {
    arch.suffix = text.back();
    text.remove_suffix(1);
  }
  std::string digits(text);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const auto number = parse_integer(digits);
  if (!number || *number < 10 || *number > 999) return std::nullopt;
  arch.number = static_cast<int>(*number);
  return arch;
}

std::optional<Target> parse_target(std::string_view text) {
  for (const auto& [prefix, code] : kPrefixes) {
    if (!text.starts_with(prefix)) continue;
    if (const auto arch = parse_arch(text.substr(prefix.size()))) return Target{*arch, code};
  }
  return std::nullopt;
}

int parse_toolkit(std::string_view text) {
  const auto parts = split(text, '.');
  const auto major = parts.empty() ? std::nullopt : parse_integer(parts[0]);
  const auto minor = parts.size() > 1 ? parse_integer(parts[1]) : std::optional<int64_t>(0);
  if (!major || !minor || *major < 6 || *major > 99 || *minor < 0 || *minor > 99) {
    throw InputError(fmt::format("{} is no CUDA version; write it as 12.9", quote(text)));
  }
  return static_cast<int>(*major * 100 + *minor);
}

std::string toolkit_objection(Arch arch, int toolkit) {
  const Gpu* gpu = find_gpu(arch.number);
  if (gpu == nullptr) return "";
  if (const int first = first_toolkit(arch, *gpu); toolkit < first) {
    return fmt::format("sm_{} needs CUDA {} or newer", to_string(arch), toolkit_name(first));
  }
  if (gpu->removed_in == 0 || toolkit < gpu->removed_in) return "";
  return fmt::format("CUDA {} {}", toolkit_name(gpu->removed_in),
                     arch.number == 101 ? "renamed sm_101 to sm_110" : "removed sm_" + to_string(arch));
}

std::string toolkits_for(const Targets& targets) {
  int first = 0;
  int removed = 0;
  for (const auto& target : targets) {
    const Gpu* gpu = find_gpu(target.arch.number);
    if (gpu == nullptr) return "unknown";
    first = std::max(first, first_toolkit(target.arch, *gpu));
    if (gpu->removed_in != 0 && (removed == 0 || gpu->removed_in < removed)) removed = gpu->removed_in;
  }
  if (removed == 0) return fmt::format("CUDA {} or newer", toolkit_name(first));
  if (removed <= first) return "no single CUDA version";
  return fmt::format("CUDA {} to {}.x", toolkit_name(first), removed / 100 - 1);
}

std::vector<std::string> unknown_arch_warnings(const Targets& targets) {
  std::set<int> unknown;
  for (const auto& target : targets) {
    if (find_gpu(target.arch.number) == nullptr) unknown.insert(target.arch.number);
  }
  std::vector<std::string> warnings;
  warnings.reserve(unknown.size());
  for (const int number : unknown) {
    warnings.push_back(
        fmt::format("weft does not know sm_{}, and takes it for an architecture newer than itself", number));
  }
  return warnings;
}

std::string cmake_list(const Targets& targets) {
  std::vector<std::string> entries;
  for (const auto& [arch, codes] : by_arch(targets)) {
    std::string entry = to_string(arch);
    if (codes.size() != 2) entry += codes.contains(Code::ptx) ? "-virtual" : "-real";
    entries.push_back(std::move(entry));
  }
  return join(entries, ";");
}

std::string torch_list(const Targets& targets) {
  std::vector<std::string> entries;
  for (const auto& [arch, codes] : by_arch(targets)) {
    entries.push_back(capability(arch) + (codes.contains(Code::ptx) ? "+PTX" : ""));
  }
  return join(entries, ";");
}

std::string gencode_list(const ArchList& list) {
  std::vector<std::string> options;
  for (const auto& target : list.targets) {
    const bool shares = target.code == Code::cubin && list.made_from.contains(target.arch);
    options.push_back(fmt::format("-gencode arch=compute_{},code={}",
                                  to_string(shares ? list.made_from.at(target.arch) : target.arch), to_string(target)));
  }
  return join(options, " ");
}

std::string wrapper_list(const Targets& targets) {
  std::vector<std::string> names;
  for (const auto& target : targets) names.push_back(to_string(target));
  return join(names, ":");
}

}  // namespace weft::cuda
