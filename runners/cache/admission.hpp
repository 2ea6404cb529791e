#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace weft::cache {

/// Decides which of a job's compiles and links may run. No clock, no lock and no I/O.
class Admission {
 public:
  /// Lower numbers came first.
  using Id = int64_t;

  struct Look {
    std::map<Id, int64_t> memory;  ///< of each command's process tree
    int64_t other_memory = 0;      ///< of the rest of the job
    int64_t available = 0;         ///< on the machine, which other jobs may share; 0 if unknown
  };

  Admission(int cores, int64_t memory);

  /// With what it took last time; 0 if that is not known. Of those that wait, the longest starts first.
  void ask(Id id, int64_t memory, double seconds = 0);
  bool is_empty() const { return commands_.empty(); }
  bool is_admitted(Id id) const;
  bool is_waiting(Id id) const { return commands_.contains(id) && !is_admitted(id); }
  void leave(Id id);

  /// Takes in what is really used. Where memory is about to run out, gives a command to end and run again later.
  std::optional<Id> observe(const Look& look);

  /// Whether over half of the memory is taken, so that it is worth a closer watch.
  bool is_tight() const;

 private:
  struct Command {
    int64_t expected = 0;
    double seconds = 0;
    int64_t used = 0;
    bool admitted = false;
  };

  int64_t used() const;
  int64_t limit() const;
  void admit();

  int cores_;
  int64_t memory_;
  int64_t other_memory_ = 0;
  std::optional<int64_t> machine_limit_;
  std::map<Id, Command> commands_;
};

}  // namespace weft::cache
