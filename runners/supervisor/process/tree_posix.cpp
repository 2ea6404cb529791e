#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "runners/supervisor/process/posix.hpp"
#include "runners/supervisor/process/tree.hpp"

namespace weft::supervisor {
namespace {

constexpr size_t kReadBytes = 256 << 10;
constexpr size_t kDefaultPipeBytes = 64 << 10;
#ifdef __APPLE__
constexpr int64_t kMaxRssUnit = 1;
#else
constexpr int64_t kMaxRssUnit = 1024;
#endif

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

// Keeps a released process from SIGPIPE.
void discard_in_background(Descriptor pipe) {
  std::thread([pipe = std::move(pipe)] {
    fcntl(pipe.get(), F_SETFL, 0);
    std::vector<char> bytes(4096);
    ssize_t count = 0;
    do {
      count = read(pipe.get(), bytes.data(), bytes.size());
    } while (count > 0 || (count < 0 && errno == EINTR));
  }).detach();
}

}  // namespace

class Tree::Native {
 public:
  struct Source {
    Descriptor pipe;
    bool enlarged = false;
  };

  explicit Native(Reader output) : reader(std::move(output)) {}

  // Returns the number of bytes read.
  size_t read_from(Channel channel) {
    Source& source = sources[channel];
    const ssize_t count = read(source.pipe.get(), buffer.get(), kReadBytes);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) source.pipe.reset();
    if (count <= 0) return 0;
#ifdef F_SETPIPE_SZ
    // Only for a job that fills its pipe, since a user's pipes share one allowance.
    if (static_cast<size_t>(count) >= kDefaultPipeBytes / 2 && !std::exchange(source.enlarged, true)) {
      fcntl(source.pipe.get(), F_SETPIPE_SZ, 4 * kReadBytes);
    }
#endif
    reader(channel, {buffer.get(), static_cast<size_t>(count)});
    return count;
  }

  // A step's peak starts at weft's own, so one that is no higher says nothing of the job. The samples then stand, and
  // for a step that ended before the first, the pages that it touched.
  int64_t peak_of(pid_t pid, const rusage& usage) const {
    const int64_t peak = usage.ru_maxrss * kMaxRssUnit;
    if (pid != step.pid || peak > inherited_peak_bytes) return peak;
    return sampled ? 0 : std::min<int64_t>(peak, (usage.ru_minflt + usage.ru_majflt) * sysconf(_SC_PAGESIZE));
  }

  void reap() {
    int status = 0;
    rusage usage{};
    for (pid_t pid = 0; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
      ended_cpu_seconds += seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
      largest_process_bytes = std::max(largest_process_bytes, peak_of(pid, usage));
      if (pid != step.pid) continue;
      exit = WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), posix::signal_name(WTERMSIG(status))}
                                 : Exit{WEXITSTATUS(status)};
      step = {};
      guard.watch(true, 0);
    }
  }

  void signal_all(int number) const {
    const auto processes = descendants.list();
    for (const auto& process : processes) descendants.signal(process, number);
    // Without /proc the process group is all that can be reached.
    if (processes.empty() && step.pid > 0) kill(step.leads_group ? -step.pid : step.pid, number);
  }

  void forward(const posix::Signal& signal) {
    const bool asks_for_end = signal.number != SIGUSR1 && signal.number != SIGUSR2;
    if (asks_for_end && interruption.empty()) interruption = posix::signal_name(signal.number);
    if (step.pid == 0) return;
    if (!asks_for_end) {
      kill(step.pid, signal.number);
    } else if (step.leads_group) {
      kill(-step.pid, signal.number);
    } else if (!signal.from_terminal) {
      signal_all(signal.number);
    }
  }

  Reader reader;
  // The guard comes first, so that it is not taken for a process of the job.
  posix::Guard& guard = posix::Guard::instance();
  posix::Descendants descendants{guard.mark()};
  std::vector<Source> sources;
  std::vector<Descriptor> write_ends;
  std::unique_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(kReadBytes);
  posix::Child step;
  std::optional<Exit> exit;
  double ended_cpu_seconds = 0;
  int64_t largest_process_bytes = 0;
  int64_t inherited_peak_bytes = 0;
  bool sampled = false;
  std::string interruption;
  bool released = false;
};

Tree::Tree(bool merged, Reader reader) : native_(std::make_unique<Native>(std::move(reader))) {
  native_->sources.resize(2);
  for (Channel channel = 0; channel < (merged ? 1 : 2); ++channel) {
    Pipe pipe = make_pipe();
    fcntl(pipe.read.get(), F_SETFL, O_NONBLOCK);
    native_->sources[channel].pipe = std::move(pipe.read);
    native_->write_ends.push_back(std::move(pipe.write));
  }
  native_->guard.watch(true, 0);
}

Tree::~Tree() {
  for (int round = 0; round < 100 && !native_->released && !empty(); ++round) {
    terminate(true);
    wait(Duration(10), false);
  }
  native_->guard.watch(false, 0);
}

void Tree::start(const Program& program) {
  native_->exit.reset();
  const auto& ends = native_->write_ends;
  native_->step = posix::spawn(program, native_->guard.mark(), ends.front().get(), ends.back().get());
  native_->guard.watch(true, native_->step.pid);
  native_->inherited_peak_bytes = posix::peak_passed_to_children();
  native_->sampled = false;
  native_->descendants.add_step(native_->step.pid);
  posix::catch_signal(SIGCHLD);
  native_->reap();  // it may have ended before the handler was back
}

std::optional<Exit> Tree::exit() const { return native_->exit; }

void Tree::wait(Duration longest, bool read) {
  std::vector<pollfd> watched{{posix::signal_descriptor(), POLLIN, 0}};
  for (const auto& source : native_->sources) watched.push_back({read ? source.pipe.get() : -1, POLLIN, 0});
  const int ready =
      poll(watched.data(), watched.size(), static_cast<int>(std::clamp<int64_t>(longest.count(), 0, 60'000)));
  for (size_t i = 1; ready > 0 && i < watched.size(); ++i) {
    if (watched[i].revents != 0 && native_->sources[i - 1].pipe) native_->read_from(i - 1);
  }
  if (ready > 0 && watched[0].revents == 0) return;
  for (const auto& signal : posix::take_signals()) {
    if (signal.number != SIGCHLD) native_->forward(signal);
  }
  native_->reap();
}

void Tree::drain() {
  for (Channel channel = 0; channel < native_->sources.size(); ++channel) {
    const Descriptor& pipe = native_->sources[channel].pipe;
    int waiting = 0;
    if (!pipe || ioctl(pipe.get(), FIONREAD, &waiting) != 0) continue;
    while (waiting > 0 && pipe) {
      const size_t count = native_->read_from(channel);
      if (count == 0) break;
      waiting -= static_cast<int>(count);
    }
  }
}

void Tree::wake() { posix::wake(); }

void Tree::seal() { native_->write_ends.clear(); }

bool Tree::output_open() const {
  return std::ranges::any_of(native_->sources, [](const Native::Source& source) { return bool(source.pipe); });
}

void Tree::close_channel(Channel channel) { native_->sources.at(channel).pipe.reset(); }

bool Tree::empty() const { return native_->step.pid == 0 && native_->descendants.empty(); }

std::pair<double, int64_t> Tree::totals() const { return {native_->ended_cpu_seconds, native_->largest_process_bytes}; }

Snapshot Tree::measure() const {
  Snapshot snapshot{native_->descendants.list(), native_->ended_cpu_seconds};
  if (std::ranges::any_of(snapshot.processes, [](const Process& process) { return process.memory_bytes > 0; })) {
    native_->sampled = true;
  }
  return snapshot;
}

Snapshot Tree::inspect() const {
  Snapshot snapshot = measure();
  posix::describe(snapshot);
  return snapshot;
}

std::optional<Channel> Tree::tap(const Snapshot& snapshot, const Process& writer, const PipeEnd& pipe) {
  Descriptor end = posix::open_read_end(snapshot, writer, pipe);
  if (!end) return std::nullopt;
  native_->sources.push_back({std::move(end), true});
  return native_->sources.size() - 1;
}

void Tree::terminate(bool force) {
  native_->signal_all(force ? SIGKILL : SIGTERM);
  if (!force) native_->signal_all(SIGCONT);
}

void Tree::release(bool for_good) {
  native_->released = true;
  if (!for_good) native_->guard.keep_armed();
  for (auto& source : native_->sources) {
    if (!source.pipe) continue;
    if (for_good) {
      posix::discard_for_good(std::move(source.pipe));
    } else {
      discard_in_background(std::move(source.pipe));
    }
  }
}

void Tree::forward_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    const bool under_nohup = number == SIGHUP && before.sa_handler == SIG_IGN;
    if (!under_nohup) posix::catch_signal(number);
  }
}

std::string Tree::interruption() const { return native_->interruption; }

}  // namespace weft::supervisor
