#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"
#include "daemon/logs/frame.hpp"
#include "daemon/logs/log_types.hpp"

namespace weft::daemon {

struct StoredFrame {
  FrameHead head;
  std::string bytes;
};

/// One attempt's log on disk, for one thread at a time.
///
/// OFFSET.zst is a segment: frames from that offset on. The first holds half of the limit and each later one a
/// sixteenth, so that keeping the tail means deleting the second. `recent` holds the newest bytes as they are, until
/// there are enough to compress well. Reading never changes a file: a torn end is ignored, and the next write mends it.
///
/// The file `owner-STAMP` names the attempt. A folder with another owner reads as empty, and the first write sets
/// it aside.
class LogFolder {
 public:
  LogFolder(fs::path folder, int64_t limit, std::string stamp);

  /// False once a file has been removed or cut since it was read or written.
  bool matches_disk() const;

  LogExtent extent() const;
  int64_t size() const { return recent_.end(); }

  void append(std::string_view bytes);
  /// False, and nothing is stored, where the frame would cross a segment's end.
  bool append_frame(std::string_view frame, size_t size, int64_t lines);
  void mark_patched();
  /// Syncs the files, and the folders up to `top`.
  void finish(const fs::path& top);

  /// The frame that holds the byte, or the first after it; an empty one at the end.
  StoredFrame frame_at(int64_t offset) const;
  /// The same for the line feed of that number, counted from 1.
  StoredFrame frame_ending_line(int64_t number) const;
  std::vector<LogPiece> frame_starts(int64_t from, int64_t to) const;

 private:
  struct Indexed {
    FrameHead head;
    int64_t segment = 0;
    int64_t position = 0;

    int64_t end_position() const { return position + int64_t{sizeof head} + head.packed; }
  };
  using Index = std::vector<Indexed>;

  void claim();
  void load_segment(int64_t segment);
  void load_recent();
  StoredFrame fetch(Index::const_iterator frame) const;
  int64_t segment_for_next_frame() const;
  int64_t segment_end(int64_t segment) const;
  void write_frame(FrameHead head, std::string_view frame);
  void write_recent(std::string_view bytes);
  void seal_recent();
  void enforce_limit();
  fs::path segment_path(int64_t segment) const;

  fs::path folder_;
  int64_t limit_;
  std::string stamp_;
  enum class Owner { nobody, us, another } owner_ = Owner::nobody;
  bool patched_ = false;
  Index index_;
  FrameHead recent_;  // follows the last frame, even while it is empty
  std::optional<LogGap> gap_;
  bool synced_ = false;
};

}  // namespace weft::daemon
