#include "client/agent/spool.hpp"

#include <algorithm>
#include <utility>

namespace weft::client::agent {
namespace {

constexpr size_t kChunksInMemory = 12;
// Kept after they are acknowledged, for a daemon whose last frames turn out torn.
constexpr int64_t kChunksKept = 4;
constexpr int64_t kChunk = Spool::kChunkBytes;

void say_lost(std::string& bytes, size_t length) {
  bytes = "\nweft: part of the log was lost here";
  bytes.resize(length, ' ');
  bytes.back() = '\n';
}

}  // namespace

Spool::Spool(fs::path file, int64_t first)
    : path_(std::move(file)), first_(first), start_(first - first % kChunk), size_(start_) {
  // Chunks begin at multiples of their size.
  write(std::string(first % kChunk, ' '));
}

Spool::~Spool() {
  if (!file_.is_open()) return;
  file_.close();
  std::error_code ignored;
  fs::remove(path_, ignored);
}

size_t Spool::write(std::string_view bytes) {
  size_t taken = 0;
  while (taken < bytes.size()) {
    if (size_ == start_ + std::ssize(chunks_) * kChunk && !make_room()) break;
    std::string& last = chunks_.back().bytes;
    const std::string_view part = bytes.substr(taken, kChunkBytes - last.size());
    if (last.size() + part.size() > 32 << 10) last.reserve(kChunkBytes);
    last += part;
    taken += part.size();
    size_ += std::ssize(part);
  }
  return taken;
}

bool Spool::make_room() {
  if (in_memory_ >= kChunksInMemory && (chunks_.back().slot >= 0 || !spill(chunks_.back()))) return false;
  chunks_.emplace_back();
  ++in_memory_;
  if (!spare_.empty()) {
    chunks_.back().bytes = std::move(spare_.back());
    chunks_.back().bytes.clear();
    spare_.pop_back();
  }
  return true;
}

bool Spool::spill(Chunk& chunk) {
  if (!file_.is_open()) {
    file_.rdbuf()->pubsetbuf(nullptr, 0);
    file_.open(path_, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
    // The job needs this disk more than its log does.
    std::error_code unknown;
    most_slots_ =
        static_cast<int64_t>(std::min<uintmax_t>(fs::space(path_, unknown).available / 2, uintmax_t{8} << 30)) / kChunk;
  }
  if (free_slots_.empty() && slots_ < most_slots_) free_slots_.push_back(slots_++);
  if (free_slots_.empty()) return false;
  file_.clear();
  if (!file_.seekp(free_slots_.back() * kChunk).write(chunk.bytes.data(), kChunk).flush()) return false;
  chunk.slot = free_slots_.back();
  free_slots_.pop_back();
  spare_.push_back(std::exchange(chunk.bytes, {}));
  --in_memory_;
  return true;
}

bool Spool::read(int64_t offset, std::string& bytes) {
  const int64_t within = offset % kChunk;
  if (offset >= size_) {
    bytes.clear();
    return true;
  }
  if (offset < first_) {
    say_lost(bytes, std::min(kChunk - within, first_ - offset));
    return false;
  }
  if (offset >= start_) {
    const Chunk& chunk = chunks_[(offset - start_) / kChunk];
    if (chunk.slot < 0) {
      bytes.assign(chunk.bytes, within);
      return true;
    }
    bytes.resize(kChunk - within);
    file_.clear();
    if (file_.seekg(chunk.slot * kChunk + within).read(bytes.data(), std::ssize(bytes))) return true;
  }
  say_lost(bytes, kChunk - within);
  return false;
}

void Spool::acknowledge(int64_t offset) {
  for (; start_ + (kChunksKept + 1) * kChunk <= std::min(offset, size_); start_ += kChunk) {
    Chunk& chunk = chunks_.front();
    if (chunk.slot >= 0) {
      free_slots_.push_back(chunk.slot);
    } else {
      spare_.push_back(std::move(chunk.bytes));
      --in_memory_;
    }
    chunks_.pop_front();
  }
}

}  // namespace weft::client::agent
