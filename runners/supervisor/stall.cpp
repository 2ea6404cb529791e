#include "runners/supervisor/stall.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "common/text.hpp"
#include "runners/supervisor/diagnosis/lines.hpp"

namespace weft::supervisor {
namespace {

// A hung program still wakes for its timers, and CPU time is counted in steps of 10 ms.
constexpr double kCpuSteps = 0.025;
constexpr double kIdleShare = 0.005;
constexpr double kBurstShare = 0.05;
/// Linux cuts a process's name to this.
constexpr size_t kNameLength = 15;
constexpr size_t kMostListedProcesses = 300;
constexpr size_t kMostListedPipes = 16;

bool has_children(const Snapshot& snapshot, size_t index) {
  const auto& all = snapshot.processes;
  return index + 1 < all.size() && all[index + 1].depth > all[index].depth;
}

std::string base_name(const std::string& path) { return path.substr(path.find_last_of("/\\") + 1); }

// What an interpreter runs: its script, or Python's module. Empty for any other program, and for inline code.
std::string script_of(const Process& process) {
  static constexpr std::array kInterpreters{"python", "perl", "ruby", "node", "bash", "dash", "sh"};
  const auto* const interpreter =
      std::ranges::find_if(kInterpreters, [&](const char* start) { return process.name.starts_with(start); });
  if (interpreter == kInterpreters.end()) return "";
  const bool is_shell = std::string_view(*interpreter).ends_with("sh");
  const bool is_python = process.name.starts_with("python");
  std::string_view with_value = "Ir";
  if (is_shell) with_value = "oO";
  if (is_python) with_value = "WX";
  const std::string_view with_code = is_shell || is_python ? "c" : "eE";
  for (size_t i = 1; i < process.arguments.size(); ++i) {
    const std::string& word = process.arguments[i];
    if (!word.starts_with('-')) return base_name(word);
    // Only a shell's letters are sure to be options, as in -euo pipefail.
    if (word.starts_with("--") || (!is_shell && word.size() > 2)) continue;
    if (with_code.find(word.back()) != std::string_view::npos) return "";
    if (with_value.find(word.back()) != std::string_view::npos) ++i;
  }
  return "";
}

// By its name, by how it was called, or as the script of an interpreter.
bool is_program(const Process& process, const std::string& wanted) {
  const std::string name = base_name(wanted);
  const auto& words = process.arguments;
  return process.name == name.substr(0, kNameLength) || (!words.empty() && base_name(words[0]) == name) ||
         (!name.empty() && script_of(process) == name);
}

bool has_stopped_forwarding(const Process& reader, const PipeEnd& end, const std::vector<std::string>& forwarders) {
  // One that is suspended, or held up by its own reader, will read again.
  if (reader.blocked_writing || reader.status == Process::Status::stopped) return false;
  if (std::ranges::any_of(forwarders, [&](const auto& name) { return is_program(reader, name); })) return true;
  // rattler-build's standard input is data.
  return is_program(reader, "rattler-build") && end.descriptor != 0;
}

std::string name_and_pid(const Process& process) {
  return fmt::format("{} (pid {})", display_text(process.name), process.pid);
}

}  // namespace

void IdleClock::observe(const Snapshot& snapshot, int64_t output_bytes, Clock::time_point now) {
  double cpu = snapshot.ended_cpu_seconds;
  auto fingerprint = static_cast<uint64_t>(output_bytes);
  std::set<int64_t> ready;
  bool starved = false;
  for (size_t i = 0; i < snapshot.processes.size(); ++i) {
    const Process& process = snapshot.processes[i];
    // A nested `weft exec` reads /proc all the time, which is not the job's work.
    if (process.name == "weft" && has_children(snapshot, i)) continue;
    cpu += process.cpu_seconds + process.children_cpu_seconds;
    fingerprint += process.io_bytes + static_cast<uint64_t>(process.pid) * 0x9E3779B97F4A7C15;
    if (process.status != Process::Status::running && process.status != Process::Status::disk_wait) continue;
    // Seen so twice, it is waiting for a busy processor or a slow disk. Seen once, it may have just woken for a timer.
    starved = starved || ready_.contains(process.pid);
    ready.insert(process.pid);
  }
  const auto allowance = [&](double share, Clock::time_point from) {
    return kCpuSteps + share * std::chrono::duration<double>(now - from).count();
  };
  const bool computed =
      cpu - cpu_ > allowance(kBurstShare, seen_at_) || cpu - cpu_at_start_ > allowance(kIdleShare, since_);
  const bool active = computed || starved || fingerprint != fingerprint_;
  cpu_ = cpu;
  fingerprint_ = fingerprint;
  ready_ = std::move(ready);
  seen_at_ = now;
  if (active) restart(now);
}

void IdleClock::restart(Clock::time_point now) {
  since_ = now;
  cpu_at_start_ = cpu_;
}

double cpu_seconds_of(const Snapshot& snapshot) {
  double seconds = snapshot.ended_cpu_seconds;
  for (const auto& process : snapshot.processes) seconds += process.cpu_seconds + process.children_cpu_seconds;
  return seconds;
}

std::vector<FullPipe> full_pipes(const Snapshot& snapshot, const std::vector<std::string>& forwarders) {
  const bool all_seen = std::ranges::none_of(snapshot.processes, &Process::opaque);
  std::map<uint64_t, FullPipe> by_id;
  for (const auto& process : snapshot.processes) {
    for (const auto& end : process.pipes) {
      if (!end.full) continue;
      // Shells above the blocked writer hold the same pipe.
      FullPipe& pipe = by_id[end.id];
      if (pipe.writer == nullptr || (!pipe.writer->blocked_writing && pipe.writer != &process))
        pipe = {&process, &end, {}, all_seen};
    }
  }
  for (const auto& process : snapshot.processes) {
    for (const auto& end : process.pipes) {
      const auto found = by_id.find(end.id);
      if (!end.reads || found == by_id.end()) continue;
      FullPipe& pipe = found->second;
      if (std::ranges::count(pipe.readers, &process) == 0) pipe.readers.push_back(&process);
      pipe.rescuable = pipe.rescuable && has_stopped_forwarding(process, end, forwarders);
    }
  }
  std::vector<FullPipe> pipes;
  for (auto& [id, pipe] : by_id) {
    if (!pipe.readers.empty()) pipes.push_back(std::move(pipe));
  }
  return pipes;
}

std::string rescue_name(const Process& process) {
  const std::string script = script_of(process);
  return script.empty() ? process.name : script;
}

std::string describe(const FullPipe& pipe) {
  return fmt::format("{} is blocked on a full pipe that {} does not read", name_and_pid(*pipe.writer),
                     name_and_pid(*pipe.readers.front()));
}

const Process* outside_worker(const Snapshot& snapshot) {
  static const std::set<std::string_view> names{
      "docker", "docker-compose", "podman",     "nerdctl", "buildctl", "kubectl", "sccache", "distcc", "icecc",
      "bazel",  "bazelisk",       "bazel-real", "buck2",   "ssh",      "srun",    "sbatch",  "wsl"};
  // One in the background is a server, which does its work inside the tree.
  const auto found = std::ranges::find_if(snapshot.processes, [](const Process& process) {
    return !process.background && process.status != Process::Status::zombie && names.contains(process.name);
  });
  return found == snapshot.processes.end() ? nullptr : &*found;
}

std::string describe_waits(const Snapshot& snapshot) {
  std::vector<std::string> waits;
  for (size_t i = 0; i < snapshot.processes.size() && waits.size() < 3; ++i) {
    const Process& process = snapshot.processes[i];
    if (has_children(snapshot, i) || process.background || process.name == "weft-guard" ||
        process.status == Process::Status::zombie)
      continue;
    waits.push_back(name_and_pid(process) +
                    (process.waits_on.empty() ? " is asleep" : " waits on " + process.waits_on));
  }
  return join(waits, "; ");
}

Json processes_to_json(const Snapshot& snapshot, const Secrets& secrets) {
  static constexpr std::array kStates{"running", "sleeping", "disk-wait", "stopped", "zombie"};
  Json list = Json::array();
  for (const auto& process : snapshot.processes) {
    if (list.size() == kMostListedProcesses) break;
    Json pipes = Json::array();
    for (const auto& end : process.pipes) {
      if (pipes.size() == kMostListedPipes) break;
      pipes.push_back(
          {{"id", end.id}, {"fd", end.descriptor}, {"end", end.reads ? "read" : "write"}, {"full", end.full}});
    }
    list.push_back({{"pid", process.pid},
                    {"parent", process.parent},
                    {"depth", process.depth},
                    {"name", display_text(secrets.mask(process.name))},
                    {"command", evidence_text(secrets.mask(join(process.arguments, " ")))},
                    {"state", kStates.at(static_cast<size_t>(process.status))},
                    {"waits_on", process.waits_on},
                    {"cpu_seconds", process.cpu_seconds},
                    {"memory_bytes", process.memory_bytes},
                    {"pipes", std::move(pipes)}});
  }
  return list;
}

}  // namespace weft::supervisor
