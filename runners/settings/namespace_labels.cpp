#include "runners/settings/namespace_labels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/units.hpp"

namespace weft {
namespace {

constexpr std::string_view kProfilePrefix = "namespace-profile-";
constexpr std::string_view kMachinePrefix = "nscloud-";

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool picks_machine(const std::string& label) {
  if (label.starts_with(kProfilePrefix)) return true;
  if (!label.starts_with(kMachinePrefix) || label.starts_with("nscloud-cache-")) return false;
  return std::ranges::any_of(std::initializer_list<std::string_view>{"ubuntu", "windows", "macos", "amd64", "arm64"},
                             [&](std::string_view word) { return mentions(label, word); });
}

NamespaceMachine profile_machine(const std::string& label, const Place& place) {
  const std::string name = lower(split(label.substr(kProfilePrefix.size()) + ";", ';').front());
  if (name.empty() || name.find_first_of(" ,") != std::string::npos) {
    throw InputError(place, fmt::format("the label {} names no profile; write namespace-profile-NAME", quote(label)));
  }
  const std::string words = "-" + name + "-";
  if (mentions(words, "-osx") || mentions(words, "-macos") || mentions(words, "-mac-")) return {"macos"};
  return {mentions(words, "-win-") || mentions(words, "-windows") ? "windows" : "linux"};
}

/// nscloud-OS-VERSION-ARCH-CPUSxGB, then any of the -with- suffixes.
NamespaceMachine shaped_machine(const std::string& label, const Place& place) {
  const auto wrong = [&](const std::string& problem) {
    return InputError(place, fmt::format("Namespace would never schedule the label {}: {}", quote(label), problem));
  };
  const auto expect = [&](std::string_view what, const std::string& value, const std::vector<std::string>& valid) {
    if (std::ranges::count(valid, value) == 0) {
      throw wrong(fmt::format("unknown {} {}; {}", what, quote(value), suggest(value, valid)));
    }
  };
  const std::vector<std::string> parts = split(label, '-');
  if (parts.size() < 5 || parts.size() % 2 == 0) {
    throw wrong("write nscloud-OS-ARCH-CPUSxGB, as in nscloud-ubuntu-24.04-amd64-8x16");
  }
  expect("system", parts[1] + "-" + parts[2],
         {"ubuntu-20.04", "ubuntu-22.04", "ubuntu-24.04", "ubuntu-26.04", "windows-2022", "macos-sonoma",
          "macos-sequoia", "macos-tahoe"});
  const std::string system = parts[1] == "ubuntu" ? "linux" : parts[1];
  if (system == "linux") {
    expect("architecture", parts[3], {"amd64", "arm64"});
  } else {
    expect(system + " architecture", parts[3], {system == "macos" ? "arm64" : "amd64"});
  }
  const std::vector<std::string> shape = split(parts[4], 'x');
  const int64_t cpus = shape.size() == 2 ? parse_integer(shape[0]).value_or(0) : 0;
  const int64_t gigabytes = shape.size() == 2 ? parse_integer(shape[1]).value_or(0) : 0;
  if (cpus < 1 || cpus > 256 || gigabytes < cpus || gigabytes > 512) {
    throw wrong(fmt::format("{} is no shape; write vCPUs, then up to 512 GB, as in 8x16", quote(parts[4])));
  }
  if (system == "macos") expect("macOS shape", parts[4], {"4x7", "6x14", "12x28", "12x56"});
  for (size_t i = 5; i < parts.size(); i += 2) {
    expect("suffix", parts[i] + "-" + parts[i + 1], {"with-cache", "with-features", "with-builders"});
  }
  return {system, static_cast<int>(cpus), static_cast<int>(gigabytes)};
}

}  // namespace

NamespaceMachine read_namespace_labels(const std::vector<std::string>& labels, const Place& place) {
  std::vector<std::string> machines;
  std::ranges::copy_if(labels, std::back_inserter(machines), picks_machine);
  if (machines.empty()) {
    throw InputError(place, fmt::format("no label of {} picks a Namespace machine; add namespace-profile-NAME or one "
                                        "like nscloud-ubuntu-24.04-amd64-8x16",
                                        quote(join(labels, ", "))));
  }
  if (machines.size() > 1) {
    throw InputError(place, fmt::format("{} and {} each pick a machine, and Namespace never schedules a job with two; "
                                        "keep one",
                                        quote(machines[0]), quote(machines[1])));
  }
  const std::string& machine = machines.front();
  if (machine.starts_with(kProfilePrefix)) return profile_machine(machine, place);

  const NamespaceMachine shaped = shaped_machine(machine, place);
  for (const auto& [prefix, suffix] :
       {std::pair{"nscloud-cache-", "-with-cache"}, std::pair{"namespace-features:", "-with-features"}}) {
    for (const std::string& label : labels) {
      if (label.starts_with(prefix) && !mentions(machine, suffix)) {
        throw InputError(place, fmt::format("the label {} needs the machine's label to say so; write {}{}",
                                            quote(label), machine, suffix));
      }
    }
  }
  return shaped;
}

}  // namespace weft
