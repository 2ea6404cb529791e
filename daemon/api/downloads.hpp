#pragma once

#include <optional>
#include <string>

#include "daemon/api/router.hpp"
#include "daemon/store/attempts.hpp"

/// What the routes that serve an attempt's bytes have in common.
namespace weft::daemon {

/// The attempt that a call names with {id} and `?attempt=`.
struct NamedAttempt {
  AttemptKey key;
  std::string job_name;
  AttemptFiles files;
};

/// By default the newest; with `coming`, the one that a queued job waits for. Throws where there is none.
NamedAttempt name_attempt(const Call& call, Database& database, bool coming = false);

/// Throws ApiError 410 where retention has taken the attempt's log and artifacts. Retention marks before it removes, so
/// what was read before a call that returns was whole.
void refuse_if_expired(Database& database, AttemptKey key);

struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;
  bool empty() const { return begin >= end; }
};

/// The part of `size` bytes that a Range header asks for: empty where it cannot be met, and nothing where the header
/// is to be ignored, as HTTP says of other units, several ranges and bad syntax.
std::optional<ByteRange> parse_range(std::string_view header, int64_t size);
Response range_refusal(int64_t size);
/// Makes the response a 206.
void mark_partial(Response& response, ByteRange range, int64_t size);

/// Headers under which no browser shows or runs the bytes.
Response download_response(const std::string& file_name);

/// These bytes of a file, read as the client takes them.
void stream_file(Response& response, fs::path file, ByteRange range);

}  // namespace weft::daemon
