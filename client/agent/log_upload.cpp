#include "client/agent/log_upload.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

namespace weft::client::agent {
namespace {

// Smaller pieces go as they are, and the daemon gathers them into frames.
constexpr size_t kWorthPacking = 32 << 10;
// A job that prints all the time is sent in batches of this age; the first line after a pause goes at once.
constexpr Duration kUploadSpacing{1};

/// Compresses on the runner, which spares the network and the one daemon that all runners share.
class Packer {
 public:
  std::string_view pack(std::string_view bytes) {
    if (!context_) {
      context_.reset(ZSTD_createCCtx());
      if (!context_) throw std::bad_alloc();
      ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
      ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
      frame_.resize(ZSTD_compressBound(Spool::kChunkBytes));
    }
    const size_t size = ZSTD_compress2(context_.get(), frame_.data(), frame_.size(), bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
    return {frame_.data(), size};
  }

 private:
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_{nullptr, ZSTD_freeCCtx};
  std::string frame_;
};

int64_t count_line_feeds(std::string_view bytes) {
  int64_t count = 0;
  for (size_t at = bytes.find('\n'); at != std::string_view::npos; at = bytes.find('\n', at + 1)) ++count;
  return count;
}

}  // namespace

LogUpload::LogUpload(Channel& channel, std::string target, fs::path spool_file, int64_t offset)
    : channel_(channel), target_(std::move(target)), spool_(std::move(spool_file), offset), stored_(offset) {}

LogUpload::~LogUpload() {
  if (!thread_.joinable()) return;
  channel_.interrupt();
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  written_.notify_one();
  thread_.join();
  channel_.resume();
}

void LogUpload::write(std::string_view bytes) {
  std::unique_lock lock(mutex_);
  put(lock, bytes);
}

void LogUpload::say(std::string_view words) {
  std::unique_lock lock(mutex_);
  put(lock, fmt::format("{}weft: {}\n", last_ == '\n' ? "" : "\n", words));
}

void LogUpload::put(std::unique_lock<std::mutex>& lock, std::string_view bytes) {
  if (bytes.empty() || ended_ || failure_) return;
  if (!thread_.joinable()) thread_ = std::thread([this] { upload(); });
  last_ = bytes.back();
  while (note_dropped()) {
    bytes.remove_prefix(spool_.write(bytes));
    if (static_cast<size_t>(spool_.size() - stored_) >= wake_at_) written_.notify_one();
    if (bytes.empty()) return;
    const int64_t before = stored_;
    if (!sent_.wait_for(lock, std::chrono::seconds(10), [&] { return stored_ != before || failure_; }) || failure_)
      break;
  }
  dropped_ += std::ssize(bytes);
  exact_ = false;
}

// False while there is still no room. Room comes in whole chunks, so the note goes in whole or not at all.
bool LogUpload::note_dropped() {
  if (dropped_ == 0) return true;
  const std::string note = fmt::format(
      "\nweft: {} bytes were dropped here: the runner's disk was full and the daemon took none\n", dropped_);
  if (spool_.write(note) == 0) return false;
  dropped_ = 0;
  return true;
}

void LogUpload::upload() {
  Packer packer;
  std::string bytes;
  std::unique_lock lock(mutex_);
  const auto has_work = [&] { return ended_ || static_cast<size_t>(spool_.size() - stored_) >= wake_at_; };
  try {
    for (;;) {
      wake_at_ = 1;
      written_.wait(lock, has_work);
      if (ended_) note_dropped();
      const auto began = Clock::now();
      const int64_t offset = stored_;
      if (!spool_.read(offset, bytes)) exact_ = false;
      const int64_t end = offset + std::ssize(bytes);
      const bool last = ended_ && end >= spool_.size() && dropped_ == 0;
      const bool patched = !exact_;
      lock.unlock();

      http::Request request{"PUT", fmt::format("{}?offset={}{}", target_, offset, last ? "&end=1" : ""), {}, bytes};
      if (patched) request.target += "&patched=1";
      if (bytes.size() >= kWorthPacking && channel_.is_remote()) {
        request.target += fmt::format("&lines={}", count_line_feeds(bytes));
        request.headers.emplace_back("Content-Encoding", "zstd");
        request.body = packer.pack(bytes);
      }
      const auto stored =
          parse_json(channel_.call(std::move(request)).body, "the daemon's reply").at("size").get<int64_t>();

      lock.lock();
      stored_ = std::clamp<int64_t>(stored, 0, spool_.size());
      spool_.acknowledge(stored_);
      sent_.notify_one();
      if (last && stored >= end) return;
      wake_at_ = Spool::kChunkBytes - stored_ % Spool::kChunkBytes;
      written_.wait_until(lock, began + kUploadSpacing, has_work);
    }
  } catch (const std::exception&) {
    if (!lock.owns_lock()) lock.lock();
    failure_ = std::current_exception();
    sent_.notify_one();
  }
}

void LogUpload::finish() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  written_.notify_one();
  if (thread_.joinable()) thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

void LogUpload::discard() {
  const std::lock_guard lock(mutex_);
  ended_ = true;
}

int64_t LogUpload::size() {
  const std::lock_guard lock(mutex_);
  return spool_.size();
}

bool LogUpload::exact() {
  const std::lock_guard lock(mutex_);
  return exact_ && !failure_;
}

}  // namespace weft::client::agent
