#include "runners/cache/floor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/text.hpp"
#include "runners/launcher/command_line.hpp"
#include "runners/launcher/launch.hpp"
#include "runners/supervisor/process/machine.hpp"

namespace weft::cache {
namespace {

using supervisor::Process;

// The process at `at`, with its descendants.
std::span<const Process> tree_at(const std::vector<Process>& processes, size_t at) {
  size_t end = at + 1;
  while (end < processes.size() && processes[end].depth > processes[at].depth) ++end;
  return std::span(processes).subspan(at, end - at);
}

// The launcher's newest child, with its descendants. A shell that ends in `weft launch` leaves it older ones.
std::span<const Process> command_of(const std::vector<Process>& processes, int64_t launcher) {
  for (size_t at = processes.size(); at-- > 0;) {
    if (processes[at].parent == launcher) return tree_at(processes, at);
  }
  return {};
}

// The source that a compiler's driver is making an object of. Empty for any other process, and for a trial.
std::string source_compiled_by(const Process& process) {
  const auto has = [&](std::string_view part) { return process.name.find(part) != std::string::npos; };
  // A process's name is cut to 15 bytes, which leaves only the start of x86_64-linux-gnu-gcc.
  if (!has("cc") && !has("++") && !has("clang") && !has("-linux") && !has("-conda")) return "";
  const auto arguments = arguments_of(process.pid);
  if (arguments.empty()) return "";
  const std::string name = launcher::program_name(arguments[0]);
  if (name != "nvcc" && !launcher::is_c_compiler_name(name)) return "";
  const auto line = launcher::read_command_line(arguments);
  const fs::path directory = directory_of(process.pid);
  if (line.kind != EdgeKind::compile || line.source.empty() || directory.empty()) return "";
  if (launcher::is_trial(line, directory)) return "";
  return fmt::format("{} compiled {}", quote(arguments[0]), quote(fs::path(line.source).filename().string()));
}

}  // namespace

Floor::Floor(int cores, int64_t memory, std::function<void(const std::string&)> warn)
    : warn_(std::move(warn)), admission_(cores, memory), watcher_([this] { watch(); }) {}

void Floor::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    commands_.clear();
  }
  changed_.notify_all();
  closing_.notify_all();
  if (watcher_.joinable()) watcher_.join();
}

std::optional<Floor::Id> Floor::arrive(int64_t launcher) {
  const auto ancestors = ancestors_of(launcher);
  const std::lock_guard lock(mutex_);
  const auto is_above = [&](const auto& entry) { return std::ranges::count(ancestors, entry.second.launcher) > 0; };
  if (closed_ || std::ranges::any_of(commands_, is_above)) return std::nullopt;
  commands_[++last_id_].launcher = launcher > 0 ? launcher : -1;
  return last_id_;
}

void Floor::take_core(Id id, int64_t memory, double seconds) {
  std::unique_lock lock(mutex_);
  if (!commands_.contains(id)) return;
  admission_.ask(id, memory, seconds);
  changed_.notify_all();
  changed_.wait(lock, [&] { return !commands_.contains(id) || !admission_.is_waiting(id); });
  if (commands_.contains(id)) commands_[id].worked_at = Clock::now();
}

void Floor::give_back_core(Id id) {
  const std::lock_guard lock(mutex_);
  admission_.leave(id);
  changed_.notify_all();
}

Floor::Usage Floor::finish(Id id) {
  give_back_core(id);
  const std::lock_guard lock(mutex_);
  return commands_.contains(id) ? std::exchange(commands_[id].usage, {}) : Usage();
}

void Floor::depart(Id id) {
  {
    const std::lock_guard lock(mutex_);
    commands_.erase(id);
  }
  give_back_core(id);
}

bool Floor::pause(Id id, Duration duration) {
  std::unique_lock lock(mutex_);
  return !changed_.wait_for(lock, duration, [&] { return !commands_.contains(id); });
}

bool Floor::has_worked(Id id, Clock::time_point since) {
  const std::lock_guard lock(mutex_);
  return commands_.contains(id) && commands_[id].worked_at >= since;
}

bool Floor::is_idle() {
  const std::lock_guard lock(mutex_);
  return admission_.is_empty();
}

bool Floor::was_bypassed() {
  const std::lock_guard lock(mutex_);
  return bypassed_;
}

void Floor::watch() {
  using namespace std::chrono_literals;
  std::unique_lock lock(mutex_);
  for (Duration rest = 20ms; !closing_.wait_for(lock, rest, [&] { return closed_; });) {
    lock.unlock();
    const auto before = supervisor::thread_cpu_time();
    const Processes processes = processes_.list();
    look_for_bypass(processes);
    lock.lock();
    measure(processes);
    // Looking takes a hundredth of a core, or a tenth while memory is short.
    const auto cost = supervisor::thread_cpu_time() - before;
    rest = admission_.is_tight() ? std::clamp(std::chrono::ceil<Duration>(10 * cost), 10ms, 100ms)
                                 : std::clamp(std::chrono::ceil<Duration>(100 * cost), 40ms, 500ms);
  }
}

void Floor::measure(const Processes& processes) {
  Admission::Look look{.available = available_memory()};
  for (const Process& process : processes) look.other_memory += process.memory_bytes;
  for (auto& [id, command] : commands_) {
    int64_t memory = 0;
    double cpu_seconds = 0;
    for (const Process& process : command_of(processes, command.launcher)) {
      memory += process.memory_bytes;
      cpu_seconds += process.cpu_seconds + process.children_cpu_seconds;
    }
    look.other_memory -= memory;
    look.memory[id] = memory;
    command.usage.peak_memory = std::max(command.usage.peak_memory, memory);
    if (std::exchange(command.cpu_seconds, cpu_seconds) != cpu_seconds) command.worked_at = Clock::now();
  }
  if (const auto id = admission_.observe(look)) end_for_memory(*id, processes);
  changed_.notify_all();
}

void Floor::end_for_memory(Id id, const Processes& processes) {
  if (!commands_.contains(id)) return;
  const auto tree = command_of(processes, commands_[id].launcher);
  if (tree.empty()) return;
  commands_[id].usage.ended_for_memory = true;
  // Parents first, so that none reports its child's death.
  for (const Process& process : tree) processes_.kill(process);
}

void Floor::look_for_bypass(const Processes& processes) try {
  if (was_bypassed()) return;
  for (size_t at = 0; at < processes.size(); ++at) {
    const Process& process = processes[at];
    if (process.name.starts_with("weft")) {
      const auto arguments = arguments_of(process.pid);
      // One that has no arguments has just ended.
      const bool launches = arguments.size() < 3 || (arguments[1] == "launch" && !launcher::runs_recipes(arguments[2]));
      if (launches) at += tree_at(processes, at).size() - 1;
    } else if (const std::string what = source_compiled_by(process); !what.empty()) {
      warn_(what +
            " without passing through weft, so it was neither stored nor fetched. Call the compiler by its name on "
            "PATH, or put `weft launch` in front of it, or in front of rattler-build");
      const std::lock_guard lock(mutex_);
      bypassed_ = true;
      return;
    }
  }
} catch (const std::exception&) {
  return;  // a response file went with its process
}

}  // namespace weft::cache
