#include "daemon/api/downloads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "common/text.hpp"
#include "daemon/base/open_file.hpp"
#include "daemon/store/jobs.hpp"

namespace weft::daemon {
namespace {

class FileBody final : public BodyStream {
 public:
  FileBody(fs::path file, ByteRange range) : file_(std::move(file)), left_(range) {}

  // Opened for each piece, so that a stalled reader holds no descriptor but its socket.
  void next(Deliver deliver) override {
    if (left_.empty()) return deliver("");
    const int64_t length = std::min<int64_t>(left_.end - left_.begin, 256 << 10);
    std::string piece = OpenFile(file_, OpenFile::Mode::read).read(left_.begin, length);
    left_.begin += std::ssize(piece);
    deliver(std::move(piece));
  }

 private:
  fs::path file_;
  ByteRange left_;
};

}  // namespace

NamedAttempt name_attempt(const Call& call, Database& database, bool coming) {
  const JobRecord job = require_job(database, call.id());
  const int newest = std::max(job.attempt, 1);
  const int last = job.state < State::running ? job.attempt + 1 : newest;
  const int64_t number = call.query_integer("attempt", coming ? last : newest, 1, INT64_MAX);
  if (number > last) {
    throw ApiError(
        404, fmt::format("job {} has no attempt {}; it has had {}", job.id, number, counted(job.attempt, "attempt")));
  }
  const AttemptKey key{job.id, static_cast<int>(number)};
  return {key, job.name, files_of_attempt(database, key)};
}

void refuse_if_expired(Database& database, AttemptKey key) {
  if (!files_of_attempt(database, key).expired) return;
  throw ApiError(410,
                 fmt::format("the log and artifacts of job {} were removed; see `retention` in weftd.yml", key.job));
}

std::optional<ByteRange> parse_range(std::string_view header, int64_t size) {
  if (lower(header.substr(0, 6)) != "bytes=") return std::nullopt;
  const auto ends = split(trim(header.substr(6)), '-');
  if (ends.size() != 2) return std::nullopt;
  const auto first = parse_integer(ends[0]);
  const auto last = parse_integer(ends[1]);
  if (ends[0].empty() && last) return ByteRange{std::max<int64_t>(0, size - *last), size};
  if (first && ends[1].empty()) return ByteRange{*first, size};
  if (first && last && *first <= *last) return ByteRange{*first, std::min(*last, size - 1) + 1};
  return std::nullopt;
}

Response range_refusal(int64_t size) {
  Response response = problem_response(416, fmt::format("no stored byte is in that range; the size is {}", size));
  response.headers.emplace_back("Content-Range", fmt::format("bytes */{}", size));
  return response;
}

void mark_partial(Response& response, ByteRange range, int64_t size) {
  response.status = 206;
  response.headers.emplace_back("Content-Range", fmt::format("bytes {}-{}/{}", range.begin, range.end - 1, size));
}

Response download_response(const std::string& file_name) {
  std::string plain = file_name;
  std::ranges::replace_if(
      plain, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-' && c != '+'; }, '_');
  return {200,
          {{"Content-Type", "application/octet-stream"},
           {"Content-Disposition",
            fmt::format("attachment; filename=\"{}\"; filename*=UTF-8''{}", plain, url_encode(file_name))},
           {"Content-Security-Policy", "sandbox; default-src 'none'"},
           {"Accept-Ranges", "bytes"}}};
}

void stream_file(Response& response, fs::path file, ByteRange range) {
  if (range.empty()) return;
  response.stream = std::make_shared<FileBody>(std::move(file), range);
  response.stream_length = range.end - range.begin;
}

}  // namespace weft::daemon
