#include "dashboards/reports/arch_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"

namespace weft::reports {

CodeDifferences::CodeDifferences(const std::vector<Edge>& sources) {
  for (const Edge& source : sources) {
    for (const auto& front : source.front_ends) {
      for (const auto& other : source.front_ends) add(source.source, front, other);
    }
  }
}

void CodeDifferences::add(const std::string& source, const cuda::FrontEnd& front, const cuda::FrontEnd& other) {
  const cuda::Shortfall found = cuda::shortfall(front.instructions, other.instructions);
  if (found.empty()) return;
  auto& [sum, sources] = losses_[{front.arch, other.arch}];
  sources.insert(found.traps > 0 && sum.traps == 0 ? sources.begin() : sources.end(), source);
  sum.traps += found.traps;
  for (const auto& name : found.lacks) {
    if (std::ranges::count(sum.lacks, name) == 0) sum.lacks.push_back(name);
  }
}

const CodeDifferences::Loss& CodeDifferences::loss(cuda::Arch arch, cuda::Arch other) const {
  static const Loss none;
  const auto found = losses_.find({arch, other});
  return found == losses_.end() ? none : found->second;
}

std::string CodeDifferences::describe(cuda::Arch arch, cuda::Arch other) const {
  const auto& [shortfall, sources] = loss(arch, other);
  if (sources.empty()) return "";
  const std::string head = fmt::format("in {}, compute_{}", first_and_others(sources), to_string(arch));
  const std::string lacks = join(shortfall.lacks, ", ");
  if (shortfall.traps == 0) return fmt::format("{} lacks the {} of compute_{}", head, lacks, to_string(other));
  return fmt::format("{} has {} than compute_{}{}", head, counted(shortfall.traps, "more trap"), to_string(other),
                     lacks.empty() ? "" : " and lacks its " + lacks);
}

std::string first_and_others(const std::vector<std::string>& names) {
  return names.size() == 1 ? names[0] : fmt::format("{} and {}", names[0], counted(names.size() - 1, "other"));
}

}  // namespace weft::reports
