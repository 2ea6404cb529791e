#include "runners/supervisor/diagnosis/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runners/supervisor/diagnosis/lines.hpp"

namespace weft::supervisor {
namespace {

using namespace std::chrono_literals;

/// From here up a failure explains a lost runner or a reached cap as well.
constexpr int kRootPriority = 80;
/// A job that printed this much after an error of its surroundings had got past it.
constexpr int64_t kSurroundingsReach = 256 << 10;

bool is_of_surroundings(Cause cause) {
  return cause == Cause::network || cause == Cause::auth || cause == Cause::file_locked || cause == Cause::load_error ||
         cause == Cause::dependency;
}

Verdict verdict_of(const Finding& finding) {
  const Rule& rule = *finding.rule;
  const std::string advice =
      rule.kind == Rule::Kind::nested || finding.cause != rule.cause ? general_advice(finding.cause) : rule.advice;
  return {
      {finding.cause, finding.retry, evidence_text(finding.line), advice, rule.name, finding.offset, finding.within},
      &rule};
}

bool was_stalled(const Timing& timing) {
  // An LTO link or one CUDA file can be silent for an hour.
  for (const char* word : {"Linking ", "Building ", "Compiling ", "Generating code"}) {
    if (timing.last_words.find(word) != std::string::npos) return timing.silence >= 90min;
  }
  return timing.silence >= 30min || (timing.silence >= 10min && 2 * timing.silence >= timing.elapsed);
}

// Caps are whole hours, or a few known others, and count from a little before the log's first line.
bool ended_at_a_cap(const Timing& timing) {
  const auto is_near = [&](Duration cap) { return timing.elapsed >= cap - 2min && timing.elapsed <= cap + 1min; };
  const Duration hours = std::chrono::round<std::chrono::hours>(timing.elapsed);
  return (hours >= 1h && is_near(hours)) || is_near(165min);
}

}  // namespace

void Findings::add(Finding finding) {
  const auto known = std::ranges::find(by_rule_, finding.rule, [](const Occurrences& seen) { return seen.first.rule; });
  if (known == by_rule_.end()) {
    by_rule_.push_back({finding, finding});
    ++version_;
  } else {
    known->last = std::move(finding);
  }
}

void Findings::drop(const std::function<bool(const Finding&)>& unwanted) {
  version_ +=
      std::erase_if(by_rule_, [&](const Occurrences& seen) { return unwanted(seen.first) && unwanted(seen.last); });
  for (auto& seen : by_rule_) {
    if (unwanted(seen.last)) seen.last = seen.first;
    if (unwanted(seen.first)) seen.first = seen.last;
  }
}

bool Findings::any(const std::function<bool(const Finding&)>& wanted) const {
  return std::ranges::any_of(by_rule_, [&](const Occurrences& seen) { return wanted(seen.last); });
}

void Findings::end_step(int64_t offset) {
  if (step_is_explained()) return;
  // A provider's own word on a cancelled step may still follow.
  if (any([](const Finding& finding) { return finding.rule->kind == Rule::Kind::ending; })) return;
  auto step = verdict(offset, offset);
  if (step && (!failed_step_ || step->diagnosis.cause != Cause::unknown)) failed_step_ = std::move(step);
  drop([](const Finding& finding) { return finding.rule->kind != Rule::Kind::hint; });
}

// The highest priority, and the earliest among equals.
const Finding* Findings::strongest(const std::function<bool(const Finding&)>& eligible) const {
  const Finding* best = nullptr;
  const auto rank = [](const Finding& finding) {
    return std::pair(finding.rule->priority,
                     finding.rule->priority < kVaguePriority ? finding.offset : -finding.offset);
  };
  for (const auto& seen : by_rule_) {
    for (const Finding* finding : {&seen.first, &seen.last}) {
      if (eligible(*finding) && (best == nullptr || rank(*finding) > rank(*best))) best = finding;
    }
  }
  return best;
}

Verdict Findings::explain_ending(const Finding& ending) const {
  Diagnosis diagnosis = verdict_of(ending).diagnosis;
  const auto change_to = [&](Cause cause, std::string advice) {
    diagnosis.cause = cause;
    diagnosis.retry = false;
    diagnosis.advice = std::move(advice);
  };
  if (ending.timing) {
    const Timing& timing = *ending.timing;
    // A lost runner's log stops long before the provider gives it up, so its silence says nothing.
    const bool lost = ending.cause == Cause::runner_lost;
    const bool capped = ended_at_a_cap(timing) && (!lost || timing.elapsed > 2h);
    if (was_stalled(timing) && (!lost || capped)) {
      change_to(Cause::stalled,
                fmt::format("It printed nothing for {} after: {}. More time will not help; `weft exec` ends "
                            "a stalled job and shows what it waits for.",
                            format_duration(timing.silence), evidence_text(timing.last_words)));
    } else if (capped && (lost || ending.cause == Cause::unknown)) {
      change_to(Cause::session_cap, fmt::format("It was stopped after {}, which points to the runner's cap. {}",
                                                format_duration(timing.elapsed), general_advice(Cause::session_cap)));
    }
  }
  const Finding* hint = strongest([&](const Finding& finding) {
    return finding.rule->kind == Rule::Kind::hint && std::ranges::count(finding.rule->explains, diagnosis.cause) > 0;
  });
  return hint != nullptr ? verdict_of(*hint) : Verdict{diagnosis, ending.rule};
}

std::optional<Verdict> Findings::verdict(int64_t size, int64_t last_line) const {
  if (step_is_explained()) return failed_step_;
  const Finding* ending = strongest([](const Finding& finding) { return finding.rule->kind == Rule::Kind::ending; });
  const auto counts = [&](const Finding& finding) {
    const Rule& rule = *finding.rule;
    if (rule.kind == Rule::Kind::ending) return false;
    if (rule.kind == Rule::Kind::hint) return ending == nullptr && finding.offset >= last_line;
    if (is_of_surroundings(finding.cause) && rule.built_in && size - finding.offset > kSurroundingsReach) return false;
    // What fails once a job is being stopped fails because of that.
    return ending == nullptr || finding.offset < ending->offset || rule.priority >= kRootPriority;
  };
  const Finding* failure = strongest(counts);
  const int priority = failure != nullptr ? failure->rule->priority : -1;
  if (ending != nullptr && priority < kRootPriority) {
    Verdict explained = explain_ending(*ending);
    if (explained.diagnosis.cause != Cause::unknown || priority < kKnownPriority) return explained;
  }
  if (failure == nullptr || (failed_step_ && failure->cause == Cause::unknown)) return failed_step_;
  Verdict found = verdict_of(*failure);
  // A GPU fault that fails a test is still a test's failure, to whoever allows or reruns those.
  if (broader_cause(failure->cause) != failure->cause) {
    const Finding* broad = strongest([&](const Finding& finding) {
      return counts(finding) && finding.within.value_or(broader_cause(finding.cause)) != Cause::unknown;
    });
    if (broad != nullptr) found.diagnosis.within = broad->within.value_or(broad->cause);
  }
  return found;
}

}  // namespace weft::supervisor
