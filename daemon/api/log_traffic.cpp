#include "daemon/api/log_traffic.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <system_error>

#include "common/text.hpp"
#include "daemon/api/downloads.hpp"

namespace weft::daemon {
namespace {

/// Reads from the store as the client takes bytes, so a follower that stalls holds one piece and delays nobody.
class LogBody final : public BodyStream, public std::enable_shared_from_this<LogBody> {
 public:
  LogBody(const LogPeers& peers, const LogReading& reading) : peers_(peers), reading_(reading) {}
  LogBody(const LogBody&) = delete;
  ~LogBody() override { peers_.changes.unwatch(log_topic(reading_.key.job), ticket_); }

  void next(Deliver deliver) override {
    if (reading_.offset >= reading_.end) return deliver("");
    const uint64_t mark = peers_.changes.mark();
    LogPiece piece = peers_.logs.read(reading_.key, reading_.offset);
    if (piece.bytes.empty() && reading_.follow) {
      const AttemptKey key = reading_.key;
      if (!files_of_attempt(*peers_.store.read(), key).ended) return wait(mark, std::move(deliver));
      // The last bytes may have come between the read and the end.
      piece = peers_.logs.read(key, reading_.offset);
    }
    if (piece.bytes.empty()) require_true_end();
    deliver(take(std::move(piece)));
  }

 private:
  // A log that was removed or cut reads as empty, which must not pass for its end.
  void require_true_end() {
    const auto database = peers_.store.read();
    refuse_if_expired(*database, reading_.key);
    if (reading_.offset >= files_of_attempt(*database, reading_.key).log_bytes.value_or(0)) return;
    throw std::runtime_error(fmt::format("the log of job {} has been cut", reading_.key.job));
  }

  std::string take(LogPiece piece) {
    if (piece.bytes.empty()) return "";
    const int64_t missing = piece.offset - reading_.offset;
    if (missing > 0 && !reading_.bridge_gap) return "";
    reading_.offset = piece.offset;
    if (missing > 0 && missing == piece.offset)
      return fmt::format("weft: the first {} bytes of this log are missing\n", missing);
    if (missing > 0)
      return fmt::format("\nweft: {} bytes were dropped here, since the log passed its size limit\n", missing);
    piece.bytes.resize(std::min(std::ssize(piece.bytes), reading_.end - reading_.offset));
    reading_.offset += std::ssize(piece.bytes);
    return std::move(piece.bytes);
  }

  void wait(uint64_t mark, Deliver deliver) {
    const auto resume = [weak = weak_from_this(), deliver = std::move(deliver)] {
      try {
        if (const auto self = weak.lock()) self->next(deliver);
      } catch (const std::exception& error) {
        spdlog::error("a log's follower was cut off: {}", display_text(error.what()));
        deliver(std::nullopt);
      }
    };
    ticket_ = peers_.changes.watch(log_topic(reading_.key.job), mark,
                                   [&post = peers_.post, resume] { post(Crew::bytes, resume, Duration(0)); });
  }

  LogPeers peers_;
  LogReading reading_;
  std::atomic<uint64_t> ticket_ = 0;
};

}  // namespace

void store_or_refuse(Health& health, const std::function<void()>& store) {
  try {
    store();
    health.note_upload(std::nullopt);
  } catch (const std::system_error& error) {
    spdlog::error("{}", display_text(error.what()));
    health.note_upload(error.code().message());
    throw ApiError(507, fmt::format("the daemon cannot store this for now: {}", error.code().message()));
  }
}

int64_t receive_log(LogStore& logs, Changes& changes, Health& health, const Call& call, AttemptKey key) {
  const int64_t offset = call.query_integer("offset", 0, 0, INT64_MAX / 2);
  const std::string encoding = lower(call.header("content-encoding").value_or("identity"));
  if (encoding != "identity" && encoding != "zstd") {
    throw ApiError(415, fmt::format("Content-Encoding {} is not supported; send plain bytes", quote(encoding)));
  }
  const std::string& body = call.request.body;
  int64_t size = 0;
  store_or_refuse(health, [&] {
    if (call.query("patched") == "1") logs.mark_patched(key);
    size = encoding == "zstd" ? logs.append_frame(key, offset, body, call.query_integer("lines", -1, 0, INT64_MAX))
                              : logs.append(key, offset, body);
    changes.notify(log_topic(key.job));
    if (call.query("end") == "1" && size >= offset) logs.finish(key);
  });
  return size;
}

std::shared_ptr<BodyStream> log_body(const LogPeers& peers, const LogReading& reading) {
  return std::make_shared<LogBody>(peers, reading);
}

}  // namespace weft::daemon
