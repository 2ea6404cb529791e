#include "common/states.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "common/text.hpp"

namespace weft {
namespace {

constexpr std::array<std::string_view, 7> kStateNames{"held",   "queued",    "running", "passed",
                                                      "failed", "cancelled", "skipped"};
constexpr std::array<std::string_view, 22> kCauseNames{"network",
                                                       "out-of-memory",
                                                       "disk-full",
                                                       "runner-lost",
                                                       "session-cap",
                                                       "timeout",
                                                       "stalled",
                                                       "compile-error",
                                                       "link-error",
                                                       "test-failure",
                                                       "output-validation",
                                                       "dependency",
                                                       "configure-error",
                                                       "toolchain",
                                                       "patch",
                                                       "load-error",
                                                       "auth",
                                                       "gpu-fault",
                                                       "file-locked",
                                                       "crash",
                                                       "lint",
                                                       "unknown"};

size_t index_of_name(std::span<const std::string_view> names, std::string_view name, const std::string& noun,
                     const Place& place) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  const std::vector<std::string> valid(names.begin(), names.end());
  throw InputError(place, "unknown " + noun + " " + quote(name) + "; " + suggest(name, valid));
}

}  // namespace

std::string to_string(State state) { return std::string(kStateNames[static_cast<size_t>(state)]); }
std::string to_string(Cause cause) { return std::string(kCauseNames[static_cast<size_t>(cause)]); }

bool covers(Cause chosen, Cause cause, std::string_view within) {
  if (chosen == cause || broader_cause(cause) == cause) return chosen == cause;
  return within.empty() ? chosen == broader_cause(cause) : to_string(chosen) == within;
}

State parse_state(std::string_view name, const Place& place) {
  return static_cast<State>(index_of_name(kStateNames, name, "state", place));
}

Cause parse_cause(std::string_view name, const Place& place) {
  return static_cast<Cause>(index_of_name(kCauseNames, name, "cause", place));
}

}  // namespace weft
