#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "common/files.hpp"
#include "daemon/logs/log_types.hpp"

namespace weft::daemon {

/// Every attempt's log, as bytes by offset. Any thread may call it, and it holds no descriptor between calls.
/// A log that was never written reads as empty. A failure of the disk throws std::system_error and loses nothing.
/// Reading a damaged frame throws Refusal.
class LogStore {
 public:
  /// An attempt's stamp; nothing before it has begun.
  using StampOf = std::function<std::optional<std::string>(AttemptKey)>;

  /// A log of more than `limit` bytes keeps its head and its tail.
  LogStore(fs::path folder, int64_t limit, StampOf stamp_of);

  /// Stores what is new of the bytes at `offset`, and nothing where they start past the end. Returns the log's size:
  /// what lies before it survives a killed daemon.
  int64_t append(AttemptKey key, int64_t offset, std::string_view bytes);
  /// The same for one zstd frame with `lines` line feeds, stored as it is where it fits. Throws InputError on a bad
  /// one.
  int64_t append_frame(AttemptKey key, int64_t offset, std::string_view frame, int64_t lines);
  /// Before a note is appended in place of lost bytes.
  void mark_patched(AttemptKey key);
  /// Compresses the rest and waits for the disk. It may be repeated.
  void finish(AttemptKey key);

  LogExtent extent(AttemptKey key);
  /// Up to a frame's bytes from `offset`, or from the gap's end where `offset` is inside it. None at the end.
  LogPiece read(AttemptKey key, int64_t offset);
  /// The same from the start of the line that has `line` line feeds before it.
  LogPiece read_line(AttemptKey key, int64_t line);
  /// Where and when each frame starts that holds some of these bytes. The pieces have no bytes.
  std::vector<LogPiece> frame_starts(AttemptKey key, int64_t from, int64_t to);

  void remove(AttemptKey key);
  int64_t bytes_on_disk(AttemptKey key) const;

 private:
  struct Entry;
  std::shared_ptr<Entry> entry(AttemptKey key);
  fs::path folder_of(AttemptKey key) const;

  fs::path folder_;
  int64_t limit_;
  StampOf stamp_of_;
  std::mutex mutex_;
  std::map<AttemptKey, std::shared_ptr<Entry>> entries_;
  size_t sweep_at_ = 0;
};

}  // namespace weft::daemon
