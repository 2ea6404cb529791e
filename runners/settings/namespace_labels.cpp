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

void read_shape(const std::string& word, NamespaceMachine& machine) {
  const std::vector<std::string> shape = split(word, 'x');
  const int64_t cpus = shape.size() == 2 ? parse_integer(shape[0]).value_or(0) : 0;
  const int64_t gigabytes = shape.size() == 2 ? parse_integer(shape[1]).value_or(0) : 0;
  if (cpus < 1 || gigabytes < cpus || gigabytes > 1'000'000) {
    machine.doubts.push_back(quote(word) + " is no shape; write vCPUs, then GB, as in 8x16");
    return;
  }
  machine.cpus = static_cast<int>(cpus);
  machine.gigabytes = static_cast<int>(gigabytes);
}

/// nscloud-SYSTEM[-ARCH[-CPUSxGB]], then any of the -with- suffixes.
NamespaceMachine shaped_machine(const std::string& label) {
  NamespaceMachine machine{mentions(label, "-macos") ? "macos" : mentions(label, "-windows") ? "windows" : "linux"};
  const auto expect = [&](std::string_view what, const std::string& value, const std::vector<std::string>& known) {
    if (std::ranges::count(known, value) != 0) return;
    machine.doubts.push_back(fmt::format("unknown {} {}; {}", what, quote(value), suggest(value, known)));
  };
  const std::vector<std::string> words = split(label.substr(kMachinePrefix.size()), '-');
  const auto suffixes = std::ranges::find(words, "with");
  const auto arch =
      std::find_if(words.begin(), suffixes, [](auto& word) { return word == "amd64" || word == "arm64"; });
  expect(
      "system", join(std::vector(words.begin(), arch), "-"),
      {"ubuntu-20.04", "ubuntu-22.04", "ubuntu-24.04", "ubuntu-26.04", "windows-2022", "macos-sonoma", "macos-sequoia",
       "macos-sequoia-stable", "macos-tahoe", "macos-tahoe-latest", "macos-tahoe-slim", "macos-tahoe-slim-latest"});
  if (arch != suffixes && machine.system != "linux") {
    expect(machine.system + " architecture", *arch, {machine.system == "macos" ? "arm64" : "amd64"});
  }
  if (suffixes - arch > 1) read_shape(join(std::vector(arch + 1, suffixes), "-"), machine);
  if (machine.system == "macos" && machine.cpus != 0) expect("macOS shape", arch[1], {"4x7", "6x14", "12x28", "12x56"});
  for (auto word = suffixes; word != words.end(); ++word) {
    if (*word != "with") expect("suffix", "with-" + *word, {"with-cache", "with-features", "with-builders"});
  }
  return machine;
}

}  // namespace

NamespaceMachine read_namespace_labels(const std::vector<std::string>& labels, const Place& place) {
  std::vector<std::string> machines;
  std::ranges::copy_if(labels, std::back_inserter(machines), picks_machine);
  const auto unknown = std::ranges::find_if(labels, [](const std::string& label) {
    return label.starts_with("nscloud") && !label.starts_with("nscloud-cache-");
  });
  if (machines.empty() && unknown != labels.end()) {
    return {.system = "linux", .doubts = {quote(*unknown) + " names no system that weft knows"}};
  }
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

  NamespaceMachine shaped = shaped_machine(machine);
  for (const auto& [prefix, suffix] :
       {std::pair{"nscloud-cache-", "-with-cache"}, std::pair{"namespace-features:", "-with-features"}}) {
    for (const std::string& label : labels) {
      if (label.starts_with(prefix) && !mentions(machine, suffix)) {
        shaped.doubts.push_back(
            fmt::format("the label {} needs the machine's label to say so; write {}{}", quote(label), machine, suffix));
      }
    }
  }
  return shaped;
}

}  // namespace weft
