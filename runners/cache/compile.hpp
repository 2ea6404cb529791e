#pragma once

#include <atomic>
#include <mutex>

#include "runners/cache/floor.hpp"
#include "runners/cache/shelf.hpp"
#include "runners/cache/source_files.hpp"
#include "runners/supervisor/masker.hpp"

namespace weft::cache {

/// One command at the desk. Its launcher's connection calls `begin`, `conclude` and `publish`; between the first two,
/// its ccache calls `get` and `put`.
class Compile {
 public:
  /// What a job's commands share.
  struct Room {
    Shelf& shelf;
    Floor& floor;
    SourceFiles& files;
    const supervisor::Secrets& secrets;
    std::string job_name;
    /// Whether a compile of so many seconds is better left to the next leg.
    std::function<bool(double seconds)> is_too_late_for;
  };

  Compile(const Room& room, Floor::Id id, launcher::Request request);

  /// Returns once it may run. The terms have no URL yet.
  launcher::Terms begin();
  /// Where another job is making it, waits for that without a core. Nothing means that this one is to make it.
  std::optional<std::string> get(const std::string& key);
  void put(const std::string& key, std::string bytes);
  /// With `again`, it has been admitted once more.
  launcher::Verdict conclude(const launcher::Result& result);
  /// Sends what it made, and gives up its claim.
  void publish();

  /// Unless its processes have been idle since then.
  void renew_claim(Floor::Clock::time_point since);
  bool waits_for_another() const { return waits_for_another_; }
  bool waits_for_next_leg() const { return waits_for_next_leg_; }
  bool is_compiling();
  /// Such as "the compile of 'a.cu'".
  std::string description() const;

 private:
  void recall();
  void check_note();
  Store::Status wait_for_holder(const std::string& key, Compiled& found);
  void wait_for_next_leg();
  void set_claim(const std::string& key);
  /// Gives the reason where nothing may be stored.
  std::string write_note(const launcher::Result& result, const Compiled& cost);
  std::string place_name() const;

  const Room& room_;
  const Floor::Id id_;
  const launcher::Request request_;

  std::mutex mutex_;  // a ccache that was killed may still be inside `get`
  Note now_;
  /// Names this command's note: the same for the same flags and compiler.
  std::string recipe_;
  std::optional<Note> before_;
  bool before_holds_ = false;
  int64_t expected_memory_ = 0;
  double expected_seconds_ = 0;
  std::chrono::system_clock::time_point began_;
  std::chrono::duration<double> waited_{0};
  std::optional<Compiled> fetched_;
  std::optional<std::pair<std::string, Compiled>> made_;
  bool has_new_note_ = false;

  std::mutex claim_mutex_;
  std::string claim_;
  std::atomic<bool> concluded_ = false;
  std::atomic<bool> waits_for_another_ = false;
  std::atomic<bool> waits_for_next_leg_ = false;
};

}  // namespace weft::cache
