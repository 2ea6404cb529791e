#pragma once

#include <optional>
#include <string>

#include "dashboards/reports/arch_model.hpp"

namespace weft::reports {

/// Each as the user wrote it.
struct ArchQuestion {
  std::optional<std::string> keep;
  std::optional<std::string> fit;
  std::optional<std::string> require;
  std::optional<std::string> toolkit;
  bool trust_ptx = false;
};

/// "50%" or "0.5". Throws InputError.
double parse_seen_fraction(std::string_view text);

/// What each architecture costs, and what the list in `keep`, or else the one that fits, would change.
Json advise_arch(const ArchInput& input, const ArchQuestion& question);

/// A list in every spelling, with the toolkits that build it and the GPUs that it serves. It needs no build.
Json describe_arch_list(const std::string& list, const std::optional<std::string>& toolkit);

}  // namespace weft::reports
