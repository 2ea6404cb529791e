#include "runners/supervisor/linger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"

namespace weft::supervisor {
namespace {

constexpr Duration kLongestPause = std::chrono::seconds(2);
constexpr Duration kLongestFlow = std::chrono::seconds(10);

// A process whose input is a pipe that nothing in the tree can write to any more, so that it has an end.
const Process* draining_filter(const Snapshot& tree) {
  std::set<uint64_t> written;
  for (const Process& process : tree.processes) {
    for (const PipeEnd& end : process.pipes) {
      if (!end.reads) written.insert(end.id);
    }
  }
  for (const Process& process : tree.processes) {
    for (const PipeEnd& end : process.pipes) {
      if (end.descriptor == 0 && end.reads && !written.contains(end.id)) return &process;
    }
  }
  return nullptr;
}

bool is_working(const Process& process) {
  return process.status == Process::Status::running || process.status == Process::Status::disk_wait;
}

}  // namespace

bool Linger::goes_on(const Snapshot& tree, bool wrote, Clock::time_point now) {
  const Process* filter = draining_filter(tree);
  const bool busy = std::ranges::any_of(tree.processes, is_working);
  if (wrote) wrote_at_ = now;
  if (wrote || busy) active_at_ = now;
  const bool flows = wrote_at_ && now - *wrote_at_ < kLongestPause;
  const auto waited = std::chrono::ceil<Duration>(now - began_);

  loss_.reset();
  if (filter != nullptr || flows) {
    loss_ = fmt::format(
        "the end of the log may be missing: {} {} after the script ended, and was stopped; end it in the "
        "script, or `wait` for it",
        filter != nullptr ? display_text(filter->name) + " still had its input open"
                          : "a background process was still writing",
        format_duration(waited));
  }
  if (waited < kLongestPause) return filter != nullptr || flows || busy;
  if (now >= latest_) return false;
  if (filter != nullptr) return now - active_at_ < kLongestPause;
  return flows && waited < kLongestFlow;
}

}  // namespace weft::supervisor
