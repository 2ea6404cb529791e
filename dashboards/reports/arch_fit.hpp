#pragma once

#include <string_view>
#include <vector>

#include "dashboards/reports/arch_model.hpp"

namespace weft::reports {

/// The capabilities that some of these targets serve. An embedded GPU counts only where a target names it.
std::vector<int> gpus_served(const cuda::Targets& targets);

/// Capabilities from a list of architectures or GPU names: "8.0,H100". Throws InputError for one that is not served.
std::vector<int> parse_required_gpus(std::string_view text, const cuda::Targets& built);

struct FitTerms {
  double cap_seconds = 0;
  std::vector<int> required;  ///< GPUs to serve as well as now
  bool trust_ptx = false;     ///< PTX of an older generation counts as working, unless it has further traps
};

struct Fit {
  /// Of the lists that fit, the one that leaves most GPUs working, and then most of them native.
  /// Where none fits, the cheapest that has what is required.
  cuda::ArchList list;
  bool fits = false;
  /// Jobs that each fit and together build everything, by generation. Empty where one job is enough, or none would do.
  std::vector<cuda::ArchList> split;
  int sessions = 1;  ///< that the whole list needs, as legs or at once
};

/// A changed list fits if it leaves a tenth of the cap free, since that is how far a prediction may be off.
Fit fit_architectures(const ArchModel& model, const TimeModel& time, const FitTerms& terms);

}  // namespace weft::reports
