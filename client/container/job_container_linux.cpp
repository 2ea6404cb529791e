#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "client/agent/platform.hpp"
#include "client/container/job_container.hpp"
#include "client/container/linked_store.hpp"
#include "client/container/messages.hpp"
#include "client/container/variables.hpp"
#include "common/crypto.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "runners/supervisor/process/posix.hpp"

namespace weft::client::container {
namespace {

using namespace std::chrono_literals;
using supervisor::Clock;

// A first start may copy the whole image, and an end may walk a large build folder.
constexpr Duration kEnginePatience = 10min;
// For the supervisor inside to end a job, beyond the job's own `kill-after`.
constexpr Duration kAnswerPatience = 30s;
// It sends samples all the time, except while it ends a job or waits for the compile store.
constexpr Duration kLongestSilence = 5min;

std::unique_ptr<cache::Store> open_store(agent::Stage& stage) try {
  return stage.compiles && stage.compiles->open_store ? stage.compiles->open_store() : nullptr;
} catch (const std::exception& error) {
  stage.settings.on_warning("it built without the compile store: " + display_text(error.what()));
  stage.compiles->open_store = nullptr;
  return nullptr;
}

void pass_on(const Message& message, const agent::Stage& stage) {
  const Json& head = message.head;
  const supervisor::Settings& settings = stage.settings;
  if (head.contains("output")) settings.sink(supervisor::Stream::out, message.bytes);
  if (head.contains("command") && stage.on_command) stage.on_command(head["command"]);
  if (head.contains("sample") && settings.on_sample) settings.on_sample(protocol::decode_sample(head["sample"]));
  if (head.contains("warning")) settings.on_warning(head["warning"]);
}

}  // namespace

/// One `docker run`. It is no part of any job's tree, so that it can still remove its container when the agent dies.
class EngineRun {
 public:
  EngineRun(const supervisor::Program& program, fs::path output) : output_(std::move(output)) {
    const supervisor::Descriptor file(open(output_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!file) throw_errno("cannot write " + output_.string());
    const bool attached = program.inherit_input;
    pid_ =
        supervisor::posix::spawn(program, "WEFT_SUPERVISOR=", attached ? 1 : file.get(), attached ? 2 : file.get()).pid;
  }
  EngineRun(const EngineRun&) = delete;
  ~EngineRun() {
    if (!ends_within(0ms) && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
    unlink(output_.c_str());
  }

  bool ends_within(Duration patience) {
    const auto until = Clock::now() + patience;
    while (!code_) {
      int status = 0;
      if (waitpid(pid_, &status, WNOHANG) != 0) {
        code_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
      } else if (Clock::now() >= until) {
        return false;
      } else {
        std::this_thread::sleep_for(10ms);
      }
    }
    return true;
  }

  bool passed() const { return code_ == 0; }

  std::string last_words() const {
    std::vector<std::string> lines = split(read_file(output_), '\n');
    std::erase_if(lines, [](const std::string& line) { return line.empty() || line.find("--help") != line.npos; });
    const std::string words = lines.empty() ? "" : ": " + lines.back().substr(0, 1000);
    return code_ ? fmt::format("its engine exited with {}{}", *code_, words) : "its engine does not answer" + words;
  }

 private:
  fs::path output_;
  pid_t pid_ = 0;
  std::optional<int> code_;
};

class JobContainer::State {
 public:
  State(Engine engine, Settings given) : settings(std::move(given)), engine_(std::move(engine)) {}

  ~State() {
    listener_.reset();
    if (link_) link_->close();
    if (!run_ || (run_->ends_within(link_ && answers_ ? kEnginePatience : 2s) && run_->passed())) return;
    engine_.remove(name_);
    run_.reset();
    if (link_) hand_files_back();
  }

  bool start(const std::stop_token& stop) {
    listener_.emplace(socket_);
    launch(settings.interactive);
    for (const auto until = Clock::now() + kEnginePatience; !link_; link_ = listener_->accept(20ms)) {
      if (stop.stop_requested()) return false;
      if (run_->ends_within(0ms) || Clock::now() > until) throw std::runtime_error(run_->last_words());
    }
    greeting = link_->receive().head;
    return true;
  }

  agent::StageResult run(agent::Stage stage, const std::stop_token& stop) {
    const std::unique_ptr<cache::Store> store = open_store(stage);
    const std::jthread server = store ? serve_store(*listener_, *store) : std::jthread();
    return result_from_json(ask({{"stage", stage_to_json(stage)}}, &stage, stop));
  }

  /// Sends the request, and gives its result. Without a stage, it waits for any time.
  Json ask(const Json& request, const agent::Stage* stage, const std::stop_token& stop) try {
    link_->send(request);
    const std::stop_callback cancel(stop, [this] { send_cancel(); });
    for (;;) {
      if (stage != nullptr) await_message(stage->settings, stop);
      const Message message = link_->receive();
      if (message.head.contains("error")) throw std::runtime_error(message.head["error"].get<std::string>());
      if (message.head.contains("result")) return message.head["result"];
      if (stage != nullptr) pass_on(message, *stage);
    }
  } catch (const LinkClosed&) {
    run_->ends_within(kAnswerPatience);
    throw std::runtime_error("the container ended before the job did; " + run_->last_words());
  }

  const Settings settings;
  Json greeting;

 private:
  void launch(bool interactive) {
    const fs::path weft = fs::path(kOwnFolder) / "weft";
    Engine::Arguments own{"--name=" + name_, "--label=weft", mount_option(agent::own_program(), weft, true),
                          "--entrypoint=" + weft.string()};
    if (interactive) own.emplace_back(isatty(0) == 1 && isatty(1) == 1 ? "-it" : "-i");
    Engine::Arguments command = engine_.run_command(settings.container, layout_, own);
    command.insert(command.end(),
                   {settings.image.id, "inside", socket_.string(), std::to_string(began_.time_since_epoch().count())});
    for (const fs::path& folder : layout_.folders) command.push_back(folder.string());
    run_.emplace(supervisor::Program{command, settings.variables, settings.source, interactive},
                 settings.session_folder / (name_ + ".out"));
  }

  // The weft inside was killed before it could. Another does only that, since it finds nobody listening.
  void hand_files_back() try {
    launch(false);
    if (!run_->ends_within(kEnginePatience)) engine_.remove(name_);
  } catch (const std::exception&) {
    return;  // the attempt warns of a folder that it cannot remove
  }

  void send_cancel() try { link_->send({{"cancel", true}}); } catch (const LinkClosed&) {
    return;  // the thread that receives finds that too
  }

  // A container that is paused, or starved of memory, keeps no limit itself.
  void await_message(const supervisor::Settings& limits, const std::stop_token& stop) {
    const auto began = Clock::now();
    while (!link_->has_message(100ms)) {
      const Duration allowed = limits.patience + (stop.stop_requested() ? kAnswerPatience : kLongestSilence);
      if (Clock::now() - began < allowed) continue;
      answers_ = false;
      throw std::runtime_error("the container has not answered for " + format_duration(allowed));
    }
  }

  const Engine engine_;
  const std::string name_ = "weft-" + random_hex(8);
  const fs::path socket_ = settings.session_folder / name_;
  const Layout layout_{job_folders(settings.session_folder, settings.source), settings.gpus};
  const Time began_ = wall_clock();
  std::optional<LinkListener> listener_;
  std::optional<EngineRun> run_;
  std::unique_ptr<Link> link_;
  bool answers_ = true;
};

JobContainer::JobContainer(Engine engine, Settings settings)
    : state_(std::make_unique<State>(std::move(engine), std::move(settings))) {}

JobContainer::~JobContainer() = default;

bool JobContainer::start(const std::stop_token& stop) { return state_->start(stop); }

Values JobContainer::variables(const std::vector<std::string>& secrets) const {
  Values variables = state_->greeting.at("variables");
  for (auto& variable : carried_variables(state_->settings.variables, secrets))
    variables.push_back(std::move(variable));
  return variables;
}

Resources JobContainer::resources() const { return resources_from_json(state_->greeting.at("resources")); }

agent::StageResult JobContainer::run(const agent::Stage& stage, const std::stop_token& stop) {
  return state_->run(stage, stop);
}

int JobContainer::shell(const Values& variables, const fs::path& directory) {
  return state_->ask({{"shell", {{"variables", variables}, {"directory", directory.string()}}}}, nullptr, {});
}

}  // namespace weft::client::container
