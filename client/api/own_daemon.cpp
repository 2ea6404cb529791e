#include "client/api/own_daemon.hpp"

#include <fmt/format.h>

#include <thread>

#include "client/api/api.hpp"
#include "client/api/daemon_process.hpp"
#include "common/text.hpp"
#include "common/yaml.hpp"

namespace weft::client {
namespace {

constexpr auto kDaemonWait = std::chrono::seconds(60);
constexpr auto kDaemonPoll = std::chrono::milliseconds(5);
constexpr uintmax_t kDaemonLogLimit = 16 << 20;

/// Empty where the file is not there yet.
std::string read_note(const fs::path& path) {
  try {
    return std::string(trim(read_file(path, 4096)));
  } catch (const InputError&) {
    return "";
  }
}

std::optional<OwnDaemon> if_answering(const fs::path& home) {
  if (read_note(home / "url").empty() || read_note(home / "token").empty()) return std::nullopt;
  OwnDaemon daemon{http::read_published_url(home / "url"), read_note(home / "token")};
  try {
    const http::Request health{.target = "/api/v1/health", .timeout = std::chrono::seconds(10)};
    const http::Response reply = http::Client(daemon.url).send(health);
    // One that cannot do its work is still the daemon, and can say why.
    if (reply.ok() || reply.status == 503) return daemon;
  } catch (const http::TransportError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

void pause_until(std::chrono::steady_clock::time_point deadline, const fs::path& home, std::string_view trouble) {
  if (std::chrono::steady_clock::now() > deadline) {
    throw UnreachableError(
        fmt::format("the daemon in {} {}; see weftd.log there", display_text(home.string()), trouble));
  }
  std::this_thread::sleep_for(kDaemonPoll);
}

// The lock says whether a daemon lives. The url file does not: after a crash its port may be another program's.
std::optional<OwnDaemon> await_holder(const fs::path& home) {
  const auto deadline = std::chrono::steady_clock::now() + kDaemonWait;
  while (is_locked(home / "lock")) {
    if (auto daemon = if_answering(home)) return daemon;
    pause_until(deadline, home, "does not answer");
  }
  return std::nullopt;
}

/// Returns where the new daemon's words will start.
size_t prepare_log(const fs::path& log) {
  const uintmax_t size = fs::exists(log) ? fs::file_size(log) : 0;
  if (size <= kDaemonLogLimit) return size;
  fs::rename(log, log.string() + ".old");
  return 0;
}

[[noreturn]] void throw_start_failure(int exit_code, const fs::path& log, size_t from) {
  std::string message = fmt::format("the daemon did not start (exit {})", exit_code);
  const std::string words = read_file(log);
  for (const auto& line : split(std::string_view(words).substr(std::min(from, words.size())), '\n')) {
    if (!line.empty()) message += "\n  " + display_text(line);
  }
  if (exit_code == 2) throw InputError(message);
  throw UnreachableError(message);
}

// An empty `address` leaves the choice to weftd.yml.
OwnDaemon launch_daemon_at(const fs::path& home, const std::string& address) {
  const auto weftd = find_weftd();
  if (!weftd)
    throw UnreachableError("weftd is neither beside weft nor on PATH; install it, or set WEFT_URL and WEFT_TOKEN");
  std::vector<std::string> command{weftd->string(), "--data", home.string()};
  if (!address.empty()) command.insert(command.end(), {"--listen", address});
  if (const fs::path config = home / "weftd.yml"; fs::exists(config))
    command.insert(command.end(), {"--config", config.string()});
  const fs::path log = home / "weftd.log";
  const size_t log_start = prepare_log(log);
  fs::remove(home / "stopped");
  DetachedProcess process = start_detached(command, home, log);
  const auto deadline = std::chrono::steady_clock::now() + kDaemonWait;
  // The lock is left alone meanwhile: a look at it could make the new daemon think that it is the second.
  while (process.exit_code.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    if (parse_integer(read_note(home / "pid")) == process.id) {
      if (auto daemon = if_answering(home)) return *daemon;
    }
    pause_until(deadline, home, "does not answer");
  }
  if (auto started_by_hand = await_holder(home)) return *started_by_hand;
  throw_start_failure(process.exit_code.get(), log, log_start);
}

// It comes back on its last port if that is free, so that open pages and links go on working.
OwnDaemon launch_daemon(const fs::path& home) {
  const fs::path config = home / "weftd.yml";
  if (fs::exists(config) && parse_yaml(read_file(config), config.string()).find("listen") != nullptr)
    return launch_daemon_at(home, "");
  if (const std::string last = read_note(home / "url"); !last.empty()) {
    try {
      return launch_daemon_at(home, fmt::format("127.0.0.1:{}", http::parse_url(last).port));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): any other fault comes again below
    }
  }
  return launch_daemon_at(home, "127.0.0.1:0");
}

}  // namespace

fs::path weft_home() {
  const auto folder = [](const char* variable) { return fs::path(environment(variable).value_or("")); };
  if (const auto home = folder("WEFT_HOME"); !home.empty()) return fs::absolute(home);
  if (const auto state = folder("XDG_STATE_HOME"); state.is_absolute()) return state / "weft";
  if (const auto home = folder("HOME"); !home.empty()) return fs::absolute(home) / ".local/state/weft";
  if (const auto windows = folder("LOCALAPPDATA"); windows.is_absolute()) return windows / "weft";
  throw InputError("neither WEFT_URL, WEFT_HOME nor HOME is set; set WEFT_HOME to a folder for weft's data");
}

std::optional<OwnDaemon> find_own_daemon(const fs::path& home) {
  if (!fs::exists(home / "lock")) return std::nullopt;
  const FileLock turn(home / "client.lock");
  return await_holder(home);
}

OwnDaemon start_own_daemon(const fs::path& home) {
  try {
    if (fs::create_directories(home)) fs::permissions(home, fs::perms::owner_all);
    const FileLock turn(home / "client.lock");
    auto running = await_holder(home);
    return running ? *running : launch_daemon(home);
  } catch (const std::system_error& error) {
    throw UnreachableError(fmt::format("cannot keep a daemon in {}: {}; set WEFT_HOME to a folder that you can write",
                                       display_text(home.string()), error.code().message()));
  }
}

bool stop_own_daemon(const fs::path& home) {
  if (!fs::exists(home / "lock")) return false;
  const FileLock turn(home / "client.lock");
  const auto daemon = await_holder(home);
  if (!daemon) return false;
  write_file(home / "stopped", "");
  try {
    Api(daemon->url, daemon->token).post("/shutdown");
  } catch (const http::TransportError&) {  // NOLINT(bugprone-empty-catch): it may leave before it has answered
  }
  const auto deadline = std::chrono::steady_clock::now() + kDaemonWait;
  while (is_locked(home / "lock")) pause_until(deadline, home, "does not stop");
  return true;
}

bool own_daemon_was_stopped(const fs::path& home) { return fs::exists(home / "stopped"); }

}  // namespace weft::client
