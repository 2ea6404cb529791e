#include "runners/supervisor/watch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "runners/supervisor/process/machine.hpp"

namespace weft::supervisor {
namespace {

using namespace std::chrono_literals;

/// How long a tree is idle before its pipes are looked at.
constexpr Duration kInspectAfter = 10s;
constexpr Duration kFirstLook = 50ms;
/// Looks are spaced at this multiple of their cost, which keeps a large tree's to 0.4% of a core.
constexpr int kRestPerWork = 250;
/// A tool often deletes what it was writing when the disk filled.
constexpr Duration kDiskMemory = 5s;
constexpr size_t kMostWarnings = 50;

Duration in_milliseconds(Clock::duration span) { return std::chrono::duration_cast<Duration>(span); }

}  // namespace

Watch::Watch(const Settings& settings, Tree& tree, Output& output, Outcome& outcome)
    : settings_(settings),
      tree_(tree),
      output_(output),
      outcome_(outcome),
      stall_(settings.stall.value_or(settings.default_stall)),
      next_look_(started_ + kFirstLook),
      next_sample_(started_ + std::min<Duration>(settings.sample_interval, 1s)) {}

void Watch::begin_step(const Program& program) {
  directory_ = program.directory.empty() ? "." : program.directory;
  idle_.restart(Clock::now());
}

std::optional<Diagnosis> Watch::look(bool held_up) {
  const auto work_before = thread_cpu_time();
  const Snapshot snapshot = tree_.measure();
  const auto now = Clock::now();
  sample(snapshot, now);
  idle_.observe(snapshot, output_.bytes_taken(), now);
  // A tree that cannot be seen may be busy.
  if (held_up || snapshot.processes.empty()) idle_.restart(now);
  if (settings_.waits_elsewhere && settings_.waits_elsewhere()) idle_.restart(now);
  may_be_nested_ = may_be_nested_ || outside_worker(snapshot) != nullptr ||
                   std::ranges::count(snapshot.processes, "weft", &Process::name) > 0;
  if (settings_.usual > 0s && now - started_ > std::max<Duration>(3 * settings_.usual, 1s)) {
    warn_once("slow", fmt::format("running for over three times its usual {}", format_duration(settings_.usual)));
  }

  const Duration work = in_milliseconds((thread_cpu_time() - work_before) * kRestPerWork);
  // Early looks are close together, so that a short job's memory is seen.
  const Duration usual =
      std::min({Duration(1s), stall_ / 16, in_milliseconds(now - started_), settings_.sample_interval});
  next_look_ = now + std::max({Duration(10ms), usual, std::min({work, stall_ / 8, kInspectAfter / 2})});

  const Duration inspect_after = std::min(kInspectAfter, stall_ / 4);
  const auto idle = now - idle_.idle_since();
  const bool due = now - std::max(inspected_at_, idle_.idle_since()) >= inspect_after;
  const bool newly_stalled = idle >= stall_ && inspected_at_ < idle_.idle_since() + stall_;
  // Once inspected, an idle tree can change only through its sockets, so it is left alone until the stall.
  const bool inspected = inspected_at_ > idle_.idle_since();
  return (due && (!inspected || idle >= stall_)) || newly_stalled ? inspect_idle(now) : std::nullopt;
}

void Watch::sample(const Snapshot& snapshot, Clock::time_point now) {
  int64_t memory = 0;
  for (const auto& process : snapshot.processes) memory += process.memory_bytes;
  outcome_.peak_memory_bytes = std::max(outcome_.peak_memory_bytes, memory);
  outcome_.cpu_seconds = std::max(outcome_.cpu_seconds, cpu_seconds_of(snapshot));
  const int64_t disk_free = check_disks();
  if (now < next_sample_ || !settings_.on_sample) return;
  next_sample_ = now + settings_.sample_interval * 9 / 10;
  settings_.on_sample({to_seconds(in_milliseconds(now - started_)), outcome_.cpu_seconds, memory, disk_free});
}

// Returns the free bytes of the disk that the job builds on.
int64_t Watch::check_disks() {
  std::optional<int64_t> free_bytes;
  std::error_code none;
  for (const fs::path& folder : {settings_.job_directory, directory_, fs::temp_directory_path(none)}) {
    const auto space = folder.empty() ? std::nullopt : disk_space(folder);
    if (space && !free_bytes) free_bytes = space->free_bytes;
    if (!space || !space->full) continue;
    full_disk_ = fs::weakly_canonical(folder, none);
    disk_full_at_ = Clock::now();
  }
  return free_bytes.value_or(0);
}

std::optional<fs::path> Watch::full_disk() {
  check_disks();
  if (full_disk_.empty() || Clock::now() - disk_full_at_ > kDiskMemory) return std::nullopt;
  return full_disk_;
}

std::optional<Diagnosis> Watch::inspect_idle(Clock::time_point now) {
  const Snapshot snapshot = tree_.inspect();
  const bool second_look = std::exchange(inspected_at_, now) > idle_.idle_since();
  const bool transferred = std::exchange(network_bytes_, snapshot.network_bytes) != snapshot.network_bytes;
  auto pipes = full_pipes(snapshot, settings_.rescue);
  std::erase_if(pipes, [&](const FullPipe& pipe) { return tapped_.contains(pipe.end->id); });
  if ((second_look && transferred) || rescue(snapshot, pipes)) {
    idle_.restart(now);
    return std::nullopt;
  }
  const auto blocked = std::ranges::find_if(pipes, [](const FullPipe& pipe) { return pipe.writer->blocked_writing; });
  if (now - idle_.idle_since() < stall_) {
    if (blocked != pipes.end()) warn_once("pipe " + blocked->readers.front()->name, describe(*blocked));
    return std::nullopt;
  }

  const std::string idle = fmt::format("no output, CPU or I/O for {}", format_duration(stall_));
  if (const Process* worker = outside_worker(snapshot); worker != nullptr && !settings_.stall) {
    warn_once("outside " + worker->name,
              fmt::format("{}, but the job waits on {}, whose work weft cannot see. Run `weft exec` where the work is "
                          "done, such as in the container, or set `stall` to end the job all the same",
                          idle, worker->name));
    idle_.restart(now);
    return std::nullopt;
  }
  outcome_.processes = processes_to_json(snapshot, output_.secrets());
  if (blocked == pipes.end()) {
    return Diagnosis{Cause::stalled, false, output_.secrets().mask(idle + "; " + describe_waits(snapshot)),
                     "The process tree shows what each process waits on. If the wait is meant, raise `stall`."};
  }
  return Diagnosis{Cause::stalled, false, output_.secrets().mask(idle + "; " + describe(*blocked)),
                   fmt::format("If {0} only forwards a log, name it in `rescue` (`weft exec --rescue {0}`) and weft "
                               "will drain the pipe.",
                               output_.secrets().mask(display_text(rescue_name(*blocked->readers.front()))))};
}

bool Watch::rescue(const Snapshot& snapshot, const std::vector<FullPipe>& pipes) {
  bool rescued = false;
  for (const auto& pipe : pipes) {
    if (!pipe.rescuable || !tree_.tap(snapshot, *pipe.writer, *pipe.end)) continue;
    tapped_.insert(pipe.end->id);
    output_.add_rescued(pipe.end->descriptor == 2 ? Stream::err : Stream::out);
    if (!outcome_.rescued) outcome_.processes = processes_to_json(snapshot, output_.secrets());
    outcome_.rescued = true;
    rescued = true;
    warn(fmt::format("rescued: {}, so weft drains it into the log", describe(pipe)));
  }
  return rescued;
}

void Watch::warn(const std::string& text) {
  note(text);
  if (settings_.on_warning) settings_.on_warning(output_.secrets().mask(text));
}

void Watch::note(const std::string& text) {
  if (outcome_.warnings.size() < kMostWarnings) outcome_.warnings.push_back(output_.secrets().mask(text));
}

void Watch::warn_once(const std::string& key, const std::string& text) {
  if (warned_.insert(key).second) warn(text);
}

}  // namespace weft::supervisor
