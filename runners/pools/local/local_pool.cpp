#include "runners/pools/local/local_pool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include "common/text.hpp"
#include "runners/pools/local/exit_watch.hpp"
#include "runners/pools/spawn.hpp"

namespace weft::pools {
namespace {

struct ProcessFacts {
  bool zombie = false;
  pid_t session = 0;
  std::string start_time;
};

// Empty only if the process is gone: having no descriptor to look with must not pass for its death.
std::string read_proc(pid_t pid, std::string_view name) {
  const int file = open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
    throw PoolError(fmt::format("cannot read /proc: {}", std::strerror(errno)), std::chrono::seconds(1));
  }
  if (file < 0) return {};
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(0, read(file, text.data(), text.size())));
  close(file);
  return text;
}

std::optional<ProcessFacts> process_facts(pid_t pid) {
  const std::string stat = read_proc(pid, "stat");
  if (stat.empty()) return std::nullopt;
  const auto fields = split(stat.substr(stat.rfind(')') + 2), ' ');
  return ProcessFacts{fields.at(0) == "Z", static_cast<pid_t>(parse_integer(fields.at(3)).value_or(0)), fields.at(19)};
}

// The start time is part of the id because process ids are reused.
Handle handle_of(pid_t pid) {
  return {fmt::format("{}:{}", pid, process_facts(pid).value_or(ProcessFacts()).start_time)};
}

pid_t pid_of(const Handle& handle) {
  return static_cast<pid_t>(parse_integer(split(handle.id, ':').at(0)).value_or(0));
}

pid_t spawn_agent(std::vector<std::string> arguments, std::vector<std::string> variables, const fs::path& log) {
  try {
    const OwnedDescriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    return spawn_detached(std::move(arguments), std::move(variables), output.get(), output.get());
  } catch (const std::system_error& error) {
    const int code = error.code().value();
    if (code != ENOENT && code != EACCES && code != ENOEXEC) throw PoolError(error.what(), std::chrono::seconds(1));
    throw PoolError(fmt::format("{}; put weft beside weftd, or name it as `agent` in weftd.yml", error.what()), {});
  }
}

class LocalPool final : public Pool {
 public:
  explicit LocalPool(const Host& host) : host_(host), exits_(host.changed) {
    host_.hidden_variables.emplace_back("WEFT_SESSION");
    variables_ = variables_without(host_.hidden_variables);
  }

  std::optional<Handle> start(const Launch& launch) override {
    // An agent removes a folder that it had to make, under the feet of the next.
    std::error_code left_to_the_agent;
    fs::create_directories(work_folder(), left_to_the_agent);
    auto variables = variables_;
    variables.push_back("WEFT_SESSION_TOKEN=" + launch.token);
    const pid_t pid = spawn_agent(
        {host_.agent, "agent", "--session", launch.key, "--url-file", host_.data / "url", "--work", work_folder()},
        std::move(variables), agents_log());
    exits_.watch(pid, launch.key);
    return handle_of(pid);
  }

  std::optional<Handle> find(const Launch& launch) override {
    const std::string wanted = std::string("--session") + '\0' + launch.key + '\0';
    for (const auto& entry : fs::directory_iterator("/proc")) {
      const auto pid = static_cast<pid_t>(parse_integer(entry.path().filename().string()).value_or(0));
      if (pid == 0 || read_proc(pid, "cmdline").find(wanted) == std::string::npos) continue;
      // The agent's own forks have its command line, but only it leads the session.
      if (process_facts(pid).value_or(ProcessFacts()).session == pid) return handle_of(pid);
    }
    return std::nullopt;
  }

  Observation observe(const Launch& launch, const Handle& handle) override {
    if (is_alive(handle)) return {Observation::Phase::running};
    Observation ended{Observation::Phase::ended};
    int status = 0;
    if (waitpid(pid_of(handle), &status, WNOHANG) <= 0) {
      ended.evidence = "the agent ended while the daemon was away";
    } else if (WIFSIGNALED(status)) {
      ended.evidence = fmt::format("the agent was killed by signal {}", WTERMSIG(status));
    } else {
      ended.evidence = fmt::format("the agent exited with {}; see agents.log in the data folder", WEXITSTATUS(status));
    }
    remove_leftovers(launch);
    return ended;
  }

  void cancel(const Launch& /*launch*/, const Handle& handle, bool force) override {
    if (is_alive(handle)) kill(pid_of(handle), force ? SIGKILL : SIGTERM);
  }

  std::vector<Check> check() override {
    const bool runnable = access(host_.agent.c_str(), X_OK) == 0;
    return {{runnable, fmt::format("the agent {} {}", host_.agent.string(),
                                   runnable ? "can be run" : "cannot be run; set `agent` in weftd.yml")}};
  }

 private:
  // An agent marks its folder with its key. One of an earlier release had a folder of that name.
  void remove_leftovers(const Launch& launch) const {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(work_folder(), ignored)) {
      if (entry.path().filename() == launch.key || fs::exists(entry.path() / ("session-" + launch.key), ignored))
        fs::remove_all(entry.path(), ignored);
    }
  }

  fs::path work_folder() const { return host_.data / "work"; }
  fs::path agents_log() const { return host_.data / "agents.log"; }

  static bool is_alive(const Handle& handle) {
    const pid_t pid = pid_of(handle);
    const auto facts = process_facts(pid);
    if (!facts || !handle.id.ends_with(":" + facts->start_time)) return false;
    if (!facts->zombie) return true;
    // A child of ours counts until it can be reaped, which is a moment later if it had threads.
    siginfo_t exit{};
    return waitid(P_PID, pid, &exit, WEXITED | WNOHANG | WNOWAIT) == 0 && exit.si_pid == 0;
  }

  Host host_;
  std::vector<std::string> variables_;
  ExitWatch exits_;
};

}  // namespace

std::unique_ptr<Pool> make_local_pool(const PoolConfig& /*config*/, const Host& host) {
  return std::make_unique<LocalPool>(host);
}

}  // namespace weft::pools
