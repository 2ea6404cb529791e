#pragma once

#include <cstdint>
#include <deque>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"

namespace weft::client::agent {

/// A log's bytes between the job and the daemon, for one thread at a time. A few chunks wait in memory, so that most
/// jobs never touch the disk; the rest wait in a file, whose slots are used again once the daemon has them.
class Spool {
 public:
  static constexpr size_t kChunkBytes = 512 << 10;

  /// Its first byte is the log's at `first`; those before are another session's.
  explicit Spool(fs::path file, int64_t first = 0);
  Spool(const Spool&) = delete;
  ~Spool();

  /// Returns how many bytes it took: fewer only when memory and the disk are both full.
  size_t write(std::string_view bytes);
  /// The rest of the chunk that holds `offset`, into `bytes`. Where a daemon that lost power asks for bytes that are
  /// no longer here, it gets as many that say so, since offsets never shift; then the result is false.
  bool read(int64_t offset, std::string& bytes);
  /// The daemon has what lies before `offset`.
  void acknowledge(int64_t offset);

  int64_t size() const { return size_; }

 private:
  struct Chunk {
    std::string bytes;
    int64_t slot = -1;  ///< in the file, where `bytes` is empty
  };

  bool make_room();
  bool spill(Chunk& chunk);

  fs::path path_;
  std::fstream file_;
  std::deque<Chunk> chunks_;  // all but the last are full
  int64_t first_;
  int64_t start_ = 0;
  int64_t size_ = 0;
  size_t in_memory_ = 0;
  std::vector<int64_t> free_slots_;
  int64_t slots_ = 0;
  int64_t most_slots_ = 0;
  std::vector<std::string> spare_;  // fresh memory costs a page fault for every 4 KiB
};

}  // namespace weft::client::agent
