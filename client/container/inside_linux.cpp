#include <fmt/format.h>
#include <fts.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <fstream>

#include "client/agent/platform.hpp"
#include "client/api/helper_program.hpp"
#include "client/container/job_container.hpp"
#include "client/container/linked_store.hpp"
#include "client/container/messages.hpp"
#include "client/display/console.hpp"
#include "common/error.hpp"

namespace weft::client::container {
namespace {

void give_to(const struct stat& owner, const fs::path& folder, Time began) {
  // A file system's clock is coarser than ours.
  const time_t since = std::chrono::floor<std::chrono::seconds>(began.time_since_epoch()).count() - 1;
  std::string name = folder.string();
  const std::array<char*, 2> roots{name.data(), nullptr};
  FTS* walk = fts_open(roots.data(), FTS_PHYSICAL | FTS_XDEV, nullptr);
  if (walk == nullptr) return;
  while (const FTSENT* entry = fts_read(walk)) {
    if (entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR || entry->fts_info == FTS_DP) continue;
    if (entry->fts_statp->st_uid != owner.st_uid && entry->fts_statp->st_ctime >= since)
      std::ignore = lchown(entry->fts_accpath, owner.st_uid, owner.st_gid);
  }
  fts_close(walk);
}

class Inside {
 public:
  Inside(fs::path listener, Time began, std::vector<fs::path> folders)
      : listener_(std::move(listener)), began_(began), folders_(std::move(folders)) {
    // As this container sees the runner's user, which is root where the engine is rootless.
    if (stat(folders_.at(0).c_str(), &owner_) != 0) throw_errno("cannot find the session's folder");
  }

  [[noreturn]] void serve() {
    agent::on_termination([this] { leave(); });
    try {
      if (access(folders_[0].c_str(), W_OK) != 0) {
        throw InputError(fmt::format("user {} cannot write the job's folders; remove --user from `options`", getuid()));
      }
      link_.emplace(listener_);
      link_->send({{"variables", image_variables()}, {"resources", resources_to_json(agent::runner_resources())}});
      for (;;) take(link_->receive().head);
    } catch (const std::exception& error) {
      if (!link_) notice(error.what());
      leave();
    }
  }

 private:
  Values image_variables() const {
    Values variables = supervisor::own_environment();
    std::erase_if(variables, [](const auto& variable) { return variable.first == "PATH"; });
    variables.emplace_back("PATH", fmt::format("{}:{}", environment("PATH").value_or("/usr/bin:/bin"), kOwnFolder));
    // git refuses another user's checkout, and a build would then go without its version.
    const fs::path git_config = listener_.parent_path() / "gitconfig";
    std::ofstream(git_config) << "[safe]\ndirectory = *\n[include]\npath = /etc/gitconfig\n";
    if (!environment("GIT_CONFIG_SYSTEM")) variables.emplace_back("GIT_CONFIG_SYSTEM", git_config.string());
    return variables;
  }

  // The work has a thread of its own, so that this one sees the agent go.
  void take(const Json& request) {
    if (request.contains("cancel")) {
      cancel_.request_stop();
      return;
    }
    worker_ = std::jthread([this, request] {
      try {
        link_->send(answer(request));
      } catch (const LinkClosed&) {
        leave();
      }
    });
  }

  Json answer(const Json& request) try {
    if (request.contains("stage")) return {{"result", run(request["stage"])}};
    const Json& shell = request.at("shell");
    return {{"result", run_shell(shell.at("variables"), shell.at("directory").get<std::string>())}};
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }

  Json run(const Json& described) {
    agent::Stage stage = stage_from_json(described, [this] { return std::make_unique<LinkedStore>(listener_); });
    stage.on_command = [this](const std::string& name) { report({{"command", name}}); };
    stage.settings.sink = [this](supervisor::Stream, std::string_view bytes) { report({{"output", true}}, bytes); };
    stage.settings.on_sample = [this](const protocol::Sample& one) { report({{"sample", protocol::encode(one)}}); };
    stage.settings.on_warning = [this](const std::string& text) { report({{"warning", text}}); };
    return result_to_json(agent::run_stage(std::move(stage), cancel_.get_token()));
  }

  void report(const Json& head, std::string_view bytes = {}) try {
    link_->send(head, bytes);
  } catch (const LinkClosed&) {
    leave();
  }

  [[noreturn]] void leave() {
    leaving_.lock();
    // As the first process it reaches only the container's. Otherwise the supervisor's guard ends the job.
    if (getpid() == 1) kill(-1, SIGKILL);
    for (const fs::path& folder : folders_) give_to(owner_, folder, began_);
    _exit(0);
  }

  const fs::path listener_;
  const Time began_;
  const std::vector<fs::path> folders_;
  struct stat owner_{};
  std::optional<Link> link_;
  std::stop_source cancel_;
  std::jthread worker_;
  std::mutex leaving_;
};

}  // namespace

int serve_inside(const fs::path& listener, Time began, const std::vector<fs::path>& folders) {
  Inside(listener, began, folders).serve();
}

}  // namespace weft::client::container
