#include "daemon/operation/health.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "daemon/base/pause.hpp"

namespace weft::daemon {
namespace {

constexpr Duration kLookEvery = std::chrono::seconds(2);
// An agent repeats a refused upload every few seconds, so an older failure is one that nobody has any more.
constexpr auto kUploadFailureLasts = std::chrono::seconds(15);
constexpr size_t kMostFoldersNamed = 5;

}  // namespace

Health::State Health::state() {
  State state;
  const Store::Faults faults = store_.faults();
  if (!faults.corruption.empty()) {
    state.problems.push_back(faults.corruption + "; run `weftd check`, and restore a backup");
  } else if (!faults.write.empty()) {
    state.problems.push_back(faults.write + "; nothing can start or end until it can be written again");
  } else if (const std::string failure = engine_.failure(); !failure.empty()) {
    state.problems.push_back("nothing can be scheduled: " + failure + "; run `weftd check`");
  }
  const std::lock_guard lock(mutex_);
  if (upload_failure_ && std::chrono::steady_clock::now() - upload_failed_at_ < kUploadFailureLasts) {
    state.problems.push_back("logs and artifacts cannot be stored: " + *upload_failure_);
  }
  state.warnings = warnings_;
  return state;
}

void Health::note_upload(std::optional<std::string> failure) {
  const std::lock_guard lock(mutex_);
  upload_failure_ = std::move(failure);
  upload_failed_at_ = std::chrono::steady_clock::now();
}

// A local session's folder holds a mark with its key, and its pool removes it before the session ends.
std::vector<std::string> Health::abandoned_work_folders() {
  const fs::path work = data_ / "work";
  std::set<std::string> names;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(work, missing)) names.insert(entry.path().filename());
  if (names.empty()) return {};
  std::vector<std::string> keys;
  engine_.inspect([&](const Scheduler& scheduler) {
    for (const auto& [id, session] : scheduler.sessions()) {
      const PoolConfig* pool = scheduler.find_pool(session.pool);
      if (pool != nullptr && pool->abilities().on_daemon_machine) keys.push_back(session.key);
    }
  });
  // A folder has no mark while it is being made or removed.
  size_t unmarked = 0;
  for (const std::string& key : keys) {
    const auto is_its_own = [&](const std::string& name) {
      return fs::exists(work / name / ("session-" + key), missing);
    };
    if (std::erase_if(names, is_its_own) == 0) ++unmarked;
  }
  std::erase_if(names, [&](const std::string& name) { return !fs::exists(work / name, missing); });
  if (names.size() <= unmarked) return {};
  return {names.begin(), names.end()};
}

std::vector<std::string> Health::look() {
  std::vector<std::string> warnings;
  for (const PoolConfig& config : config_.pools) {
    pools::Pool* pool = pools_.find(config.name);
    if (pool == nullptr || pool->unfinished().empty()) continue;
    warnings.push_back(
        fmt::format("the pool {} cannot start runners; `weft pools --check` says why", quote(config.name)));
  }
  if (auto folders = abandoned_work_folders(); !folders.empty()) {
    const size_t count = folders.size();
    folders.resize(std::min(count, kMostFoldersNamed));
    warnings.push_back(
        fmt::format("{} could not be removed from `work/` in the data folder, perhaps for files that another user "
                    "owns; remove by hand: {}",
                    counted(count, "folder"), display_text(join(folders, ", "))));
  }
  return warnings;
}

void Health::watch(const std::stop_token& stop) {
  do {
    try {
      if (!store_.faults().write.empty()) store_.try_writing();
      std::vector<std::string> warnings = look();
      const std::lock_guard lock(mutex_);
      for (const std::string& warning : warnings) {
        if (std::ranges::count(warnings_, warning) == 0) spdlog::warn("{}", warning);
      }
      warnings_ = std::move(warnings);
    } catch (const std::exception& error) {
      spdlog::debug("cannot look at the daemon's health: {}", error.what());
    }
  } while (pause_unless_stopped(stop, kLookEvery));
}

}  // namespace weft::daemon
