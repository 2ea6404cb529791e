#include "daemon/import/importer.hpp"

#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "daemon/base/pause.hpp"
#include "daemon/base/since.hpp"
#include "daemon/engine/alarm.hpp"

namespace weft::daemon {
namespace {

constexpr auto kFollowEvery = std::chrono::minutes(10);
// A run is listed by its start, so one that was repeated is found only by looking back.
constexpr auto kLookBack = std::chrono::days(7);

class Importer {
 public:
  explicit Importer(const ImportPeers& peers) : peers_(peers) {}

  // Every pass is taken up again from the store, which is where orders change.
  void reload() {
    tasks_.clear();
    for (const ImportRecord& order : list_imports(*peers_.store.read())) {
      if (order.state == ImportState::running) tasks_[order.id].due = now();
      if (order.state == ImportState::following) tasks_[order.id].due = now() + kFollowEvery;
    }
  }

  // Returns the time until the next step is due.
  Duration take_turns() {
    Duration pause = std::chrono::hours(1);
    for (auto task = tasks_.begin(); task != tasks_.end();) {
      const auto next = task->second.due <= now() ? step(task->first, task->second) : task->second.due - now();
      if (!next) {
        task = tasks_.erase(task);
        continue;
      }
      task->second.due = now() + *next;
      pause = std::min(pause, *next);
      ++task;
    }
    return pause;
  }

 private:
  struct Task {
    std::optional<ImportPass> pass;
    Duration due{};
  };

  static Duration now() {
    return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
  }

  void begin_pass(int64_t id, Task& task) {
    peers_.store.write([&](Database& database) {
      const Time since = read_since(require_import(database, id).options.since);
      begin_following_pass(database, id, wall_clock(), since, kLookBack);
    });
    task.pass.emplace(peers_, id);
  }

  // Nothing: the import is over.
  std::optional<Duration> step(int64_t id, Task& task) {
    try {
      if (!task.pass) begin_pass(id, task);
      if (const auto pause = task.pass->courtesy_pause()) {
        peers_.orders.set_state(id, ImportState::running,
                                "waiting " + format_duration(*pause) + ", to leave a tenth of the rate limit free");
        return pause;
      }
      if (task.pass->step()) return Duration(0);
      const bool follows = task.pass->order().options.follow;
      if (task.pass->was_replaced()) return std::nullopt;
      peers_.orders.set_state(id, follows ? ImportState::following : ImportState::done, "");
      task.pass.reset();
      return follows ? std::optional<Duration>(kFollowEvery) : std::nullopt;
    } catch (const pools::PoolError& error) {
      peers_.orders.set_state(id, error.retry_after() ? ImportState::running : ImportState::failed, error.what());
      return error.retry_after();
    } catch (const Json::exception& error) {
      peers_.orders.set_state(id, ImportState::failed,
                              std::string("the provider's answer has an unexpected shape: ") + error.what());
      return std::nullopt;
    }
  }

  ImportPeers peers_;
  std::map<int64_t, Task> tasks_;
};

}  // namespace

void run_imports(const ImportPeers& peers, Changes& changes, const std::stop_token& stop) {
  Importer importer(peers);
  while (!stop.stop_requested()) {
    const Alarm alarm(changes, kImportsTopic, changes.mark(), stop);
    try {
      importer.reload();
      while (pause_unless_stopped(alarm.token(), importer.take_turns())) continue;
    } catch (const std::exception& error) {
      spdlog::error("cannot import: {}", display_text(error.what()));
      pause_unless_stopped(stop, std::chrono::seconds(10));
    }
  }
}

}  // namespace weft::daemon
