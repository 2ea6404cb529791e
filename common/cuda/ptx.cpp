#include "common/cuda/ptx.hpp"

#include <algorithm>
#include <string_view>

namespace weft::cuda {
namespace {

constexpr const char* kTrap = "trap";
// What libraries put in the place of code that an architecture cannot have.
constexpr std::string_view kTrapWords[] = {"trap;", "brkpt;", "__assertfail,"};
// Tensor cores, and the copies that feed them.
constexpr std::string_view kFastInstructions[] = {"wmma.mma",    "mma.sync", "mma.sp",  "wgmma.mma_async",
                                                  "tcgen05.mma", "cp.async", "ldmatrix"};

}  // namespace

Instructions count_instructions(std::istream& ptx) {
  Instructions counts{{kTrap, 0}};
  for (std::string word; ptx >> word;) {
    // Inline assembly may open a block with no space after it.
    word.erase(0, word.find_first_not_of('{'));
    const auto begins_word = [&](std::string_view name) { return word.starts_with(name); };
    if (std::ranges::any_of(kTrapWords, begins_word)) ++counts[kTrap];
    const auto* fast = std::ranges::find_if(kFastInstructions, begins_word);
    if (fast != std::end(kFastInstructions)) ++counts[std::string(*fast)];
  }
  return counts;
}

Shortfall shortfall(const Instructions& code, const Instructions& other) {
  Shortfall found;
  if (!code.contains(kTrap) || !other.contains(kTrap)) return found;
  // Inlining alone changes how often the same assertion appears.
  if (code.at(kTrap) > 2 * other.at(kTrap)) found.traps = code.at(kTrap) - other.at(kTrap);
  for (const auto& [name, count] : other) {
    if (!code.contains(name)) found.lacks.push_back(name);
  }
  return found;
}

}  // namespace weft::cuda
