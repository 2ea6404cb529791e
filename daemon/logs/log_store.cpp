#include "daemon/logs/log_store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/base/open_file.hpp"
#include "daemon/base/refusal.hpp"
#include "daemon/logs/log_folder.hpp"

namespace weft::daemon {
namespace {

LogPiece decode_stored(StoredFrame frame, AttemptKey key) {
  const FrameHead& head = frame.head;
  auto bytes = head.packed == 0 ? std::optional(std::move(frame.bytes)) : unpack_frame(frame.bytes);
  if (!bytes || bytes->size() != head.size) {
    throw Refusal(Refusal::Why::damaged,
                  fmt::format("the log of job {} is damaged from offset {} to {}", key.job, head.offset, head.end()));
  }
  return {head.offset, head.line, Time(Duration(head.time_ms)), std::move(*bytes)};
}

void drop_front(LogPiece& piece, size_t count) {
  piece.line += count_lines(std::string_view(piece.bytes).substr(0, count));
  piece.offset += static_cast<int64_t>(count);
  piece.bytes.erase(0, count);
}

}  // namespace

struct LogStore::Entry {
  std::mutex mutex;
  std::optional<LogFolder> folder;
  std::chrono::steady_clock::time_point used;

  template <typename Use>
  auto with_folder(const LogStore& store, AttemptKey key, const Use& use) {
    const std::lock_guard lock(mutex);
    if (folder && folder->matches_disk()) return use(*folder);
    const auto stamp = store.stamp_of_(key);
    if (!stamp) {
      // Whatever is there is not this attempt's, and no folder has this stamp.
      LogFolder not_begun(store.folder_of(key), store.limit_, "none");
      return use(not_begun);
    }
    folder.emplace(store.folder_of(key), store.limit_, *stamp);
    return use(*folder);
  }
};

LogStore::LogStore(fs::path folder, int64_t limit, StampOf stamp_of)
    : folder_(std::move(folder)), limit_(limit), stamp_of_(std::move(stamp_of)) {}

fs::path LogStore::folder_of(AttemptKey key) const {
  return folder_ / fmt::format("{}/{}-{}", key.job / 1000, key.job, key.attempt);
}

std::shared_ptr<LogStore::Entry> LogStore::entry(AttemptKey key) {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= sweep_at_) {
    const auto stale = entries_.size() > 4096 ? now : now - std::chrono::seconds(10);
    std::erase_if(entries_,
                  [&](const auto& pair) { return pair.second.use_count() == 1 && pair.second->used < stale; });
    sweep_at_ = entries_.size() + 256;
  }
  auto& found = entries_[key];
  if (!found) found = std::make_shared<Entry>();
  found->used = now;
  return found;
}

int64_t LogStore::append(AttemptKey key, int64_t offset, std::string_view bytes) {
  return entry(key)->with_folder(*this, key, [&](LogFolder& folder) {
    const int64_t known = folder.size() - offset;
    if (known >= 0 && known < std::ssize(bytes)) folder.append(bytes.substr(known));
    return folder.size();
  });
}

int64_t LogStore::append_frame(AttemptKey key, int64_t offset, std::string_view frame, int64_t lines) {
  const auto size = frame_size(frame);
  if (!size || lines < 0 || lines > static_cast<int64_t>(*size)) {
    throw InputError("an upload must be one zstd frame that states its size, of at most " +
                     format_size(kLogFrameBytes));
  }
  const bool stored = entry(key)->with_folder(*this, key, [&](LogFolder& folder) {
    return folder.size() == offset && folder.append_frame(frame, *size, lines);
  });
  if (stored) return offset + static_cast<int64_t>(*size);
  const auto bytes = unpack_frame(frame);
  if (!bytes) throw InputError("the uploaded zstd frame is damaged");
  return append(key, offset, *bytes);
}

void LogStore::mark_patched(AttemptKey key) {
  entry(key)->with_folder(*this, key, [](LogFolder& folder) { folder.mark_patched(); });
}

void LogStore::finish(AttemptKey key) {
  entry(key)->with_folder(*this, key, [&](LogFolder& folder) { folder.finish(folder_); });
}

LogExtent LogStore::extent(AttemptKey key) {
  return entry(key)->with_folder(*this, key, [](LogFolder& folder) { return folder.extent(); });
}

LogPiece LogStore::read(AttemptKey key, int64_t offset) {
  // Unpacked outside the lock, so that readers do not hold up the writer.
  LogPiece piece = decode_stored(
      entry(key)->with_folder(*this, key, [&](LogFolder& folder) { return folder.frame_at(offset); }), key);
  drop_front(piece, std::clamp<int64_t>(offset - piece.offset, 0, std::ssize(piece.bytes)));
  return piece;
}

LogPiece LogStore::read_line(AttemptKey key, int64_t line) {
  LogPiece piece = decode_stored(
      entry(key)->with_folder(*this, key, [&](LogFolder& folder) { return folder.frame_ending_line(line); }), key);
  size_t start = 0;
  for (int64_t passed = piece.line; passed < line && start < piece.bytes.size(); ++passed) {
    start = std::min(piece.bytes.find('\n', start), piece.bytes.size() - 1) + 1;
  }
  drop_front(piece, start);
  return piece.bytes.empty() ? read(key, piece.offset) : piece;
}

std::vector<LogPiece> LogStore::frame_starts(AttemptKey key, int64_t from, int64_t to) {
  return entry(key)->with_folder(*this, key, [&](LogFolder& folder) { return folder.frame_starts(from, to); });
}

void LogStore::remove(AttemptKey key) {
  const auto log = entry(key);
  const std::lock_guard lock(log->mutex);
  log->folder.reset();
  fs::remove_all(folder_of(key));
}

int64_t LogStore::bytes_on_disk(AttemptKey key) const { return bytes_in_folder(folder_of(key)); }

}  // namespace weft::daemon
