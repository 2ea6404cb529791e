#include "runners/cache/admission.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace weft::cache {
namespace {

// Of the limit. The rest is for what commands gain between two looks.
constexpr int64_t kAdmittedPercent = 85;
constexpr int64_t kCriticalPercent = 90;
constexpr int64_t kLargestGuess = 512 << 20;

}  // namespace

Admission::Admission(int cores, int64_t memory) : cores_(std::max(cores, 1)), memory_(memory) {}

void Admission::ask(Id id, int64_t memory, double seconds) {
  commands_[id] = {.expected = memory > 0 ? memory : std::min(kLargestGuess, memory_ / 8), .seconds = seconds};
  admit();
}

bool Admission::is_admitted(Id id) const { return commands_.contains(id) && commands_.at(id).admitted; }

void Admission::leave(Id id) {
  commands_.erase(id);
  admit();
}

int64_t Admission::used() const {
  int64_t total = other_memory_;
  for (const auto& [id, command] : commands_) total += command.used;
  return total;
}

int64_t Admission::limit() const { return std::min(memory_, machine_limit_.value_or(memory_)); }

bool Admission::is_tight() const { return used() > limit() / 2; }

// A command that does not fit lets later ones pass. One alone always starts, so none waits for ever.
void Admission::admit() {
  int running = 0;
  int64_t kept = other_memory_;
  for (const auto& [id, command] : commands_) {
    running += command.admitted ? 1 : 0;
    kept += command.admitted ? std::max(command.expected, command.used) : command.used;
  }
  if (running >= cores_) return;
  std::multimap<double, Command*, std::greater<>> longest_first;
  for (auto& [id, command] : commands_) {
    if (!command.admitted) longest_first.emplace(command.seconds, &command);
  }
  for (const auto& [seconds, command] : longest_first) {
    if (running >= cores_) return;
    const int64_t more = std::max<int64_t>(0, command->expected - command->used);
    if (running > 0 && kept + more > limit() / 100 * kAdmittedPercent) continue;
    command->admitted = true;
    ++running;
    kept += more;
  }
}

std::optional<Admission::Id> Admission::observe(const Look& look) {
  other_memory_ = look.other_memory;
  for (auto& [id, command] : commands_) command.used = 0;
  for (const auto& [id, memory] : look.memory) {
    const auto command = commands_.find(id);
    (command == commands_.end() ? other_memory_ : command->second.used) += memory;
  }
  machine_limit_ = look.available > 0 ? std::optional(used() + look.available) : std::nullopt;
  if (used() <= limit() / 100 * kCriticalPercent) {
    admit();
    return std::nullopt;
  }
  // The oldest always goes on, so the build does too.
  std::optional<Id> largest;
  bool is_oldest = true;
  for (const auto& [id, command] : commands_) {
    if (!command.admitted || std::exchange(is_oldest, false)) continue;
    if (!largest || command.used > commands_.at(*largest).used) largest = id;
  }
  return largest;
}

}  // namespace weft::cache
