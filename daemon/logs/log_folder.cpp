#include "daemon/logs/log_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "common/crypto.hpp"
#include "daemon/base/open_file.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kRecentBytes = 64 << 10;
// Also how finely the index knows when a quiet job wrote a line.
constexpr int64_t kRecentMilliseconds = 10'000;

constexpr std::string_view kOwnerMark = "owner-";
constexpr const char* kPatchedMark = "patched";

// Only its name counts. It holds an empty skippable frame, so that `zstd -dc *` still prints the log.
void write_mark(const fs::path& path) {
  constexpr std::string_view kEmptyFrame("\x50\x2a\x4d\x18\0\0\0\0", 8);
  OpenFile(path, OpenFile::Mode::write).write_end(0, {}, kEmptyFrame);
}

FrameHead head_after(const FrameHead& last) { return {.offset = last.end(), .line = last.end_line()}; }
int64_t milliseconds_now() { return wall_clock().time_since_epoch().count(); }

}  // namespace

LogFolder::LogFolder(fs::path folder, int64_t limit, std::string stamp)
    : folder_(std::move(folder)), limit_(std::max<int64_t>(limit, 16)), stamp_(std::move(stamp)) {
  if (!fs::exists(folder_) || fs::is_empty(folder_)) return;
  std::string found_stamp;
  std::vector<int64_t> segments;
  for (const auto& file : fs::directory_iterator(folder_)) {
    const std::string stem = file.path().stem();
    if (stem.starts_with(kOwnerMark)) found_stamp = stem.substr(kOwnerMark.size());
    const auto segment = parse_integer(stem);
    if (segment && file.path().extension() == ".zst") segments.push_back(*segment);
  }
  owner_ = found_stamp == stamp_ ? Owner::us : Owner::another;
  if (owner_ == Owner::another) return;
  patched_ = fs::exists(folder_ / kPatchedMark);
  std::ranges::sort(segments);
  for (const int64_t segment : segments) load_segment(segment);
  // After a power cut a file may have its length and not its bytes.
  while (!index_.empty() && !unpack_frame(fetch(index_.end() - 1).bytes)) index_.pop_back();
  int64_t expected = 0;
  for (const auto& frame : index_) {
    if (frame.head.offset > expected && !gap_) gap_ = {expected, frame.head.offset - expected};
    expected = frame.head.end();
  }
  if (!index_.empty()) recent_ = head_after(index_.back().head);
  load_recent();
}

bool LogFolder::matches_disk() const {
  if (owner_ != Owner::us) return true;
  for (auto frame = index_.begin(); frame != index_.end();) {
    frame = std::ranges::upper_bound(index_, frame->segment, {}, &Indexed::segment);
    const Indexed& last = *std::prev(frame);
    if (size_on_disk(segment_path(last.segment)) < last.end_position()) return false;
  }
  if (recent_.size > 0) return size_on_disk(folder_ / "recent") >= int64_t{sizeof recent_} + recent_.size;
  return !index_.empty() || fs::exists(folder_);
}

void LogFolder::claim() {
  if (owner_ == Owner::us) return;
  if (owner_ == Owner::another && fs::exists(folder_))
    fs::rename(folder_, folder_.string() + ".stray-" + random_hex(4));
  if (!stamp_.empty()) write_mark(folder_ / (std::string(kOwnerMark) + stamp_));
  owner_ = Owner::us;
}

void LogFolder::mark_patched() {
  if (patched_) return;
  claim();
  write_mark(folder_ / kPatchedMark);
  patched_ = true;
}

void LogFolder::load_segment(int64_t segment) {
  const OpenFile file(segment_path(segment), OpenFile::Mode::read);
  const int64_t length = file.size();
  int64_t position = 0;
  int64_t offset = segment;
  while (const auto head = parse_head(file.read(position, sizeof(FrameHead)))) {
    const Indexed frame{*head, segment, position};
    if (head->offset != offset || head->packed == 0 || frame.end_position() > length) return;
    index_.push_back(frame);
    position = frame.end_position();
    offset = head->end();
  }
}

void LogFolder::load_recent() {
  if (!fs::exists(folder_ / "recent")) return;
  const std::string bytes = OpenFile(folder_ / "recent", OpenFile::Mode::read).read(0, sizeof recent_ + kRecentBytes);
  const auto head = parse_head(bytes);
  // At any other offset it was already made a frame, or follows bytes that are lost.
  if (!head || head->offset != recent_.offset) return;
  recent_.time_ms = head->time_ms;
  recent_.size = bytes.size() - sizeof recent_;
  recent_.lines = count_lines(std::string_view(bytes).substr(sizeof recent_));
}

LogExtent LogFolder::extent() const { return {size(), recent_.end_line(), gap_, patched_}; }

void LogFolder::append(std::string_view bytes) {
  claim();
  while (!bytes.empty()) {
    const auto room = [&] {
      return static_cast<size_t>(std::max<int64_t>(0, segment_end(segment_for_next_frame()) - size()));
    };
    const bool old = std::abs(milliseconds_now() - recent_.time_ms) > kRecentMilliseconds;
    if (old || room() == 0 || recent_.size + bytes.size() > kRecentBytes) seal_recent();
    const std::string_view part = bytes.substr(0, std::min(room(), kLogFrameBytes));
    if (recent_.size + part.size() <= kRecentBytes) {
      write_recent(part);
    } else {
      append_frame(pack_frame(part), part.size(), count_lines(part));
    }
    bytes.remove_prefix(part.size());
    enforce_limit();
  }
}

bool LogFolder::append_frame(std::string_view frame, size_t size, int64_t lines) {
  claim();
  seal_recent();
  if (recent_.offset + static_cast<int64_t>(size) > segment_end(segment_for_next_frame())) return false;
  FrameHead head = recent_;
  head.time_ms = milliseconds_now();
  head.size = size;
  head.lines = lines;
  write_frame(head, frame);
  enforce_limit();
  return true;
}

void LogFolder::finish(const fs::path& top) {
  if (size() == 0 || synced_) return;
  try {
    seal_recent();
  } catch (const std::system_error&) {
    // On a full disk the bytes are as safe, and as readable, where they are.
    OpenFile(folder_ / "recent", OpenFile::Mode::read).sync();
  }
  if (!index_.empty()) {
    OpenFile last(segment_path(index_.back().segment), OpenFile::Mode::write);
    last.write_end(index_.back().end_position(), {}, {});
    last.sync();
  }
  sync_folders(folder_, top);
  synced_ = true;
}

int64_t LogFolder::segment_for_next_frame() const {
  const int64_t last = index_.empty() ? 0 : index_.back().segment;
  return recent_.offset < segment_end(last) ? last : recent_.offset;
}

int64_t LogFolder::segment_end(int64_t segment) const { return segment + (segment == 0 ? limit_ / 2 : limit_ / 16); }

fs::path LogFolder::segment_path(int64_t segment) const { return folder_ / fmt::format("{:015}.zst", segment); }

void LogFolder::write_frame(FrameHead head, std::string_view frame) {
  head.packed = frame.size();
  Indexed added{head, segment_for_next_frame(), 0};
  if (!index_.empty() && index_.back().segment == added.segment) {
    added.position = index_.back().end_position();
  } else if (!index_.empty()) {
    // Only the last segment can then be torn.
    OpenFile(segment_path(index_.back().segment), OpenFile::Mode::read).sync();
  }
  OpenFile(segment_path(added.segment), OpenFile::Mode::write).write_end(added.position, head_bytes(head), frame);
  index_.push_back(added);
  recent_ = head_after(head);
  synced_ = false;
}

void LogFolder::write_recent(std::string_view bytes) {
  OpenFile file(folder_ / "recent", OpenFile::Mode::write);
  if (recent_.size == 0) {
    recent_.time_ms = milliseconds_now();
    file.write_end(0, head_bytes(recent_), bytes);
  } else {
    file.write_end(int64_t{sizeof recent_} + recent_.size, {}, bytes);
  }
  recent_.size += bytes.size();
  recent_.lines += count_lines(bytes);
  synced_ = false;
}

void LogFolder::seal_recent() {
  if (recent_.size == 0) return;
  write_frame(recent_, pack_frame(fetch(index_.end()).bytes));
  std::error_code stale_is_harmless;
  fs::remove(folder_ / "recent", stale_is_harmless);
}

void LogFolder::enforce_limit() {
  while (size() - (gap_ ? gap_->length : 0) > limit_) {
    const auto first = std::ranges::upper_bound(index_, 0, {}, &Indexed::segment);
    if (first == index_.end() || first->segment == index_.back().segment) return;
    const auto last = std::ranges::upper_bound(index_, first->segment, {}, &Indexed::segment);
    fs::remove(segment_path(first->segment));
    const int64_t start = gap_ ? gap_->offset : first->head.offset;
    gap_ = {start, last->head.offset - start};
    index_.erase(first, last);
  }
}

StoredFrame LogFolder::fetch(Index::const_iterator frame) const {
  if (frame != index_.end()) {
    const OpenFile file(segment_path(frame->segment), OpenFile::Mode::read);
    return {frame->head, file.read(frame->position + int64_t{sizeof(FrameHead)}, frame->head.packed)};
  }
  if (recent_.size == 0) return {recent_, {}};
  return {recent_, OpenFile(folder_ / "recent", OpenFile::Mode::read).read(sizeof recent_, recent_.size)};
}

StoredFrame LogFolder::frame_at(int64_t offset) const {
  if (offset < size()) {
    return fetch(std::ranges::upper_bound(index_, offset, {}, [](const Indexed& frame) { return frame.head.end(); }));
  }
  FrameHead end = head_after(recent_);
  end.time_ms = recent_.size > 0 || index_.empty() ? recent_.time_ms : index_.back().head.time_ms;
  return {end, {}};
}

StoredFrame LogFolder::frame_ending_line(int64_t number) const {
  if (number > recent_.end_line()) return frame_at(size());
  return fetch(
      std::ranges::lower_bound(index_, number, {}, [](const Indexed& frame) { return frame.head.end_line(); }));
}

std::vector<LogPiece> LogFolder::frame_starts(int64_t from, int64_t to) const {
  std::vector<LogPiece> starts;
  const auto add = [&](const FrameHead& head) {
    if (head.size == 0 || head.end() <= from || head.offset >= to) return;
    starts.push_back({head.offset, head.line, Time(Duration(head.time_ms))});
  };
  for (const Indexed& frame : index_) add(frame.head);
  add(recent_);
  return starts;
}

}  // namespace weft::daemon
