#include <fmt/format.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <map>
#include <set>

#include "runners/supervisor/process/posix.hpp"
#include "runners/supervisor/process/procfs.hpp"

namespace weft::supervisor::posix {
namespace {

using Pids = std::vector<int64_t>;

std::vector<procfs::Stat> every_process() {
  std::vector<procfs::Stat> all;
  for (const int64_t pid : procfs::numbered_entries("/proc").value_or(Pids())) {
    if (auto stat = procfs::read_stat(pid)) all.push_back(std::move(*stat));
  }
  return all;
}

// Who is whose child. Most kernels list a thread's children; on the others all of /proc is read, once.
class Family {
 public:
  Family() {
    static const bool listed = access("/proc/thread-self/children", R_OK) == 0;
    if (listed) return;
    by_parent_.emplace();
    for (const auto& stat : every_process()) (*by_parent_)[stat.process.parent].push_back(stat.process.pid);
  }

  Pids children_of(int64_t pid, bool one_thread) {
    if (by_parent_) return (*by_parent_)[pid];
    const Pids threads =
        one_thread ? Pids{pid} : procfs::numbered_entries(fmt::format("/proc/{}/task", pid)).value_or(Pids());
    Pids children;
    for (const int64_t thread : threads) {
      const Pids more = procfs::numbers_in(procfs::read_text(pid, fmt::format("task/{}/children", thread)));
      children.insert(children.end(), more.begin(), more.end());
    }
    return children;
  }

 private:
  std::optional<std::map<int64_t, Pids>> by_parent_;
};

uint64_t io_bytes_of(int64_t pid) {
  const std::string text = procfs::read_text(pid, "io");
  uint64_t bytes = 0;
  // The last two see mapped files, which the first two miss.
  for (const char* key : {"rchar:", "wchar:", "read_bytes:", "write_bytes:"})
    bytes += procfs::number_after(text, key).value_or(0);
  return bytes;
}

}  // namespace

// A forked worker's resident size includes the pages that it still shares with its parent. Finding them walks its page
// tables, so small workers are passed over, and answers are kept for a multiple of what they cost.
class SharedPages {
 public:
  void begin_look() {
    earlier_ = std::exchange(bytes_, {});
    const auto now = std::chrono::steady_clock::now();
    if (now - counted_at_ < cost_ * kRestPerWork) return;
    earlier_.clear();
    counted_at_ = now;
    cost_ = {};
  }

  int64_t own_bytes(const Process& worker) {
    if (worker.memory_bytes < kSmallBytes) return worker.memory_bytes;
    const auto known = earlier_.find(worker.pid);
    const int64_t shared = bytes_[worker.pid] = known != earlier_.end() ? known->second : count(worker.pid);
    return std::max<int64_t>(worker.memory_bytes - shared, 0);
  }

 private:
  static constexpr int64_t kSmallBytes = 16 << 20;
  static constexpr int kRestPerWork = 500;

  int64_t count(int64_t pid) {
    const auto before = std::chrono::steady_clock::now();
    const std::string text = procfs::read_text(pid, "smaps_rollup");
    cost_ += std::chrono::steady_clock::now() - before;
    const auto kibibytes = [&](std::string_view key) { return procfs::number_after(text, key).value_or(0); };
    return (kibibytes("Shared_Clean:") + kibibytes("Shared_Dirty:")) * 1024;
  }

  std::map<int64_t, int64_t> bytes_;
  std::map<int64_t, int64_t> earlier_;
  std::chrono::steady_clock::time_point counted_at_;
  std::chrono::steady_clock::duration cost_{};
};

struct Descendants::State {
  int64_t self = procfs::own_pid();
  /// Children from before the job: the guard, and what a session's setup left running.
  Pids strangers;
  pid_t step = 0;
  SharedPages shared_pages;

  Pids children(Family& family) const {
    Pids found = self == 0 ? Pids() : family.children_of(self, false);
    std::erase_if(found, [&](int64_t pid) { return std::ranges::count(strangers, pid) > 0; });
    return found;
  }
};

// A subreaper inherits orphans, so no process leaves the tree by setsid or a double fork, and no mark is needed.
// NOLINTNEXTLINE(performance-unnecessary-value-param): macOS keeps it
Descendants::Descendants(std::string /*mark*/) : state_(std::make_unique<State>()) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Family family;
  state_->strangers = state_->children(family);
}

Descendants::~Descendants() = default;

void Descendants::add_step(pid_t pid) { state_->step = pid; }

bool Descendants::empty() const {
  Family family;
  return state_->children(family).empty();
}

std::vector<Process> Descendants::list() const {
  struct Visit {
    int64_t pid;
    int depth;
    bool background;
  };
  Family family;
  std::vector<Visit> stack;
  for (const int64_t pid : state_->children(family)) stack.push_back({pid, 0, procfs::local_pid(pid) != state_->step});
  std::ranges::reverse(stack);

  state_->shared_pages.begin_look();
  std::vector<Process> processes;
  while (!stack.empty()) {
    const Visit visit = stack.back();
    stack.pop_back();
    auto stat = procfs::read_stat(visit.pid);
    if (!stat) continue;
    stat->process.depth = visit.depth;
    stat->process.background = visit.background;
    // An orphan has no parent here to count its shared pages.
    if (stat->forked_only && visit.depth > 0)
      stat->process.memory_bytes = state_->shared_pages.own_bytes(stat->process);
    // Hundreds of launchers may be waiting, and most of each one's memory is the program that they share.
    if (stat->process.name == "weft") stat->process.memory_bytes = 0;
    stat->process.io_bytes = io_bytes_of(visit.pid);
    processes.push_back(std::move(stat->process));
    const Pids children = family.children_of(visit.pid, stat->threads == 1);
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      stack.push_back({*child, visit.depth + 1, visit.background});
    }
  }
  return processes;
}

void Descendants::signal(const Process& process, int number) const {
  if (const int pid = procfs::local_pid(process.pid); pid > 0) kill(pid, number);
}

void kill_marked(const std::string& mark, pid_t step) {
  const int64_t self = procfs::own_pid();
  if (self == 0 && step > 0) kill(-step, SIGKILL);
  const int64_t leader = step > 0 && self == getpid() ? step : -1;
  const auto is_marked = [&](const procfs::Stat& stat) {
    return stat.process.pid == leader || stat.session == leader ||
           procfs::read_text(stat.process.pid, "environ").find(mark + '\0') != std::string::npos;
  };
  // Stopped first, so that none forks or loses its parent before it is found.
  std::set<int64_t> doomed;
  const auto send = [](int64_t pid, int number) {
    if (const int local = procfs::local_pid(pid); local > 0) kill(local, number);
  };
  for (bool grew = self != 0; std::exchange(grew, false);) {
    for (const auto& stat : every_process()) {
      const int64_t pid = stat.process.pid;
      if (pid == self || doomed.contains(pid) || (!doomed.contains(stat.process.parent) && !is_marked(stat))) continue;
      send(pid, SIGSTOP);
      doomed.insert(pid);
      grew = true;
    }
  }
  for (const int64_t pid : doomed) send(pid, SIGKILL);
}

int64_t peak_passed_to_children() {
  constexpr int64_t kCounterSlack = 1 << 20;  // the kernel counts pages in batches
  return procfs::number_after(procfs::read_text("/proc/self/status"), "VmHWM:").value_or(0) * 1024 + kCounterSlack;
}

void set_process_title(const char* title) {
  prctl(PR_SET_NAME, title);
  // The kernel reads the command line from where the arguments lie, and the first of them is this name.
  const std::string before = procfs::read_text("/proc/self/cmdline");
  if (before.empty() || std::strcmp(before.c_str(), program_invocation_name) != 0) return;
  std::memset(program_invocation_name, 0, before.size());
  std::string_view(title).copy(program_invocation_name, before.size() - 1);
}

}  // namespace weft::supervisor::posix
