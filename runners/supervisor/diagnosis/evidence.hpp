#pragma once

#include <optional>
#include <vector>

#include "runners/supervisor/diagnosis/findings.hpp"
#include "runners/supervisor/diagnosis/fingerprint.hpp"
#include "runners/supervisor/diagnosis/rules.hpp"
#include "runners/supervisor/diagnosis/tail.hpp"

/// The rules name a cause. This finds the words that a person would quote for it.
namespace weft::supervisor {

/// The last line that is not generic, or null.
const PlainLine* last_words(const std::vector<PlainLine>& lines);

/// The verdict with the best evidence among `lines`, the end of the failed step: a heading gets its message, and a
/// summary gives way to its reason. Lines that `passed` has are passed over.
Diagnosis with_best_evidence(const std::optional<Verdict>& verdict, const std::vector<PlainLine>& lines,
                             const Fingerprint& passed, const Rules& rules);

}  // namespace weft::supervisor
