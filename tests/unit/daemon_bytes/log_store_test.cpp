#include "daemon/logs/log_store.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "daemon/logs/frame.hpp"
#include "daemon/logs/log_search.hpp"
#include "tests/unit/scratch_folder.hpp"

namespace weft::daemon {
namespace {

constexpr AttemptKey kKey{7, 1};
constexpr int64_t kNoLimit = int64_t{1} << 40;

std::string noise(size_t size, unsigned seed) {
  std::minstd_rand random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

/// What is stored from `offset` up to the gap or the end.
std::optional<std::string> one_stamp(AttemptKey /*key*/) { return "stamp"; }

std::string contiguous(LogStore& logs, int64_t offset = 0) {
  std::string bytes;
  for (;;) {
    const LogPiece piece = logs.read(kKey, offset + std::ssize(bytes));
    if (piece.bytes.empty() || piece.offset != offset + std::ssize(bytes)) return bytes;
    bytes += piece.bytes;
  }
}

int64_t send_frame(LogStore& logs, int64_t offset, std::string_view bytes) {
  return logs.append_frame(kKey, offset, pack_frame(bytes), count_lines(bytes));
}

fs::path first_segment(const ScratchFolder& folder) { return folder.path / "0/7-1/000000000000000.zst"; }

TEST_CASE("a log is the same bytes whatever the pieces, repeats and restarts") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  std::mt19937 random(seed);
  const ScratchFolder folder;
  const std::string bytes = noise(1'500'000, seed);
  std::optional<LogStore> logs(std::in_place, folder.path, kNoLimit, one_stamp);
  for (int64_t size = 0; size < std::ssize(bytes);) {
    const int64_t offset = std::max<int64_t>(0, size - (random() % 3 == 0 ? random() % 1000 : 0));
    const std::string piece = bytes.substr(offset, 1 + random() % (random() % 4 == 0 ? 200'000 : 5000));
    const int64_t stored = random() % 2 == 0 ? logs->append(kKey, offset, piece) : send_frame(*logs, offset, piece);
    REQUIRE(stored == std::max(size, offset + std::ssize(piece)));
    size = stored;
    if (random() % 8 == 0) logs.emplace(folder.path, kNoLimit, one_stamp);
  }
  logs->finish(kKey);
  logs.emplace(folder.path, kNoLimit, one_stamp);
  CHECK((contiguous(*logs) == bytes));
  CHECK(logs->extent(kKey).lines == std::ranges::count(bytes, '\n'));
  for (int round = 0; round < 20; ++round) {
    const auto offset = static_cast<int64_t>(random() % bytes.size());
    const int64_t line = std::count(bytes.begin(), bytes.begin() + offset, '\n');
    CHECK(logs->read(kKey, offset).line == line);
    CHECK(logs->read_line(kKey, line).offset ==
          (line == 0 ? 0 : static_cast<int64_t>(bytes.rfind('\n', offset - 1) + 1)));
  }
}

TEST_CASE("bytes past the end are not stored, and stored ones are never replaced") {
  const ScratchFolder folder;
  LogStore logs(folder.path, kNoLimit, one_stamp);
  CHECK(logs.append(kKey, 0, "first") == 5);
  CHECK(logs.append(kKey, 6, "hole") == 5);
  CHECK(send_frame(logs, 6, "hole") == 5);
  CHECK(logs.append(kKey, 0, "OTHER") == 5);
  CHECK(contiguous(logs) == "first");
  CHECK_THROWS_AS(logs.append_frame(kKey, 5, "not zstd", 0), InputError);
  CHECK_THROWS_AS(send_frame(logs, 5, std::string(kLogFrameBytes + 1, 'x')), InputError);
}

TEST_CASE("a last frame that is torn at any byte is dropped, and sent again") {
  const ScratchFolder folder;
  std::optional<LogStore> logs(std::in_place, folder.path, kNoLimit, one_stamp);
  send_frame(*logs, 0, "one\n");
  const size_t whole = fs::file_size(first_segment(folder));
  send_frame(*logs, 4, "two\n");
  const std::string file = read_file(first_segment(folder));
  const bool keeps_length = GENERATE(false, true);
  for (size_t length = whole; length < file.size(); ++length) {
    std::string torn = file.substr(0, length);
    if (keeps_length) torn.resize(file.size(), '\0');
    write_file(first_segment(folder), torn);
    logs.emplace(folder.path, kNoLimit, one_stamp);
    REQUIRE(contiguous(*logs) == "one\n");
    REQUIRE(send_frame(*logs, 4, "two\n") == 8);
    logs.emplace(folder.path, kNoLimit, one_stamp);
    REQUIRE(contiguous(*logs) == "one\ntwo\n");
  }
}

TEST_CASE("past its limit a log keeps its head and its tail, at their offsets") {
  constexpr int64_t kLimit = 64 << 10;
  const size_t piece = GENERATE(700, 100'000);
  const ScratchFolder folder;
  const std::string bytes = noise(300'000, 4);
  std::optional<LogStore> logs(std::in_place, folder.path, kLimit, one_stamp);
  for (size_t at = 0; at < bytes.size(); at += piece)
    send_frame(*logs, static_cast<int64_t>(at), bytes.substr(at, piece));
  logs->finish(kKey);
  logs.emplace(folder.path, kLimit, one_stamp);

  const LogExtent extent = logs->extent(kKey);
  REQUIRE(extent.gap);
  const int64_t tail = extent.gap->offset + extent.gap->length;
  CHECK(extent.size == std::ssize(bytes));
  CHECK(extent.gap->offset == kLimit / 2);
  CHECK(extent.size - tail <= kLimit / 2);
  CHECK(extent.size - tail >= kLimit * 7 / 16);
  CHECK((contiguous(*logs) == bytes.substr(0, kLimit / 2)));
  CHECK((contiguous(*logs, tail) == bytes.substr(tail)));
  CHECK(logs->read(kKey, kLimit).offset == tail);
  CHECK(logs->read(kKey, kLimit).line == std::count(bytes.begin(), bytes.begin() + tail, '\n'));
}

TEST_CASE("a frame of a newer format is refused, not taken for a torn one") {
  const ScratchFolder folder;
  LogStore writer(folder.path, kNoLimit, one_stamp);
  send_frame(writer, 0, "one\n");
  std::string file = read_file(first_segment(folder));
  file[offsetof(FrameHead, version)] = 2;
  write_file(first_segment(folder), file);
  LogStore logs(folder.path, kNoLimit, one_stamp);
  CHECK_THROWS_WITH(logs.append(kKey, 0, "x"), Catch::Contains("newer weftd"));
  CHECK(read_file(first_segment(folder)) == file);
}

TEST_CASE("search finds text across frames and colours, and goes on where it stopped") {
  const ScratchFolder folder;
  LogStore logs(folder.path, kNoLimit, one_stamp);
  int64_t size = 0;
  for (const char* piece :
       {"an ER", "R", "OR\n\xff error\nnothing\nErr", "or\n\33[1me\33", "[0;3", "1m\33[Kr\33]8;;error\arOr\33[m"})
    size = send_frame(logs, size, piece);
  const size_t most = GENERATE(1, 10);
  const int64_t budget = GENERATE(1, 1000);
  std::vector<std::pair<int64_t, int64_t>> found;
  for (std::optional<int64_t> next = 0; next;) {
    const LogMatches page = search_log(logs, kKey, "error", *next, most, budget);
    for (const LogMatch& match : page.matches) found.emplace_back(match.offset, match.line);
    next = page.next;
  }
  CHECK(found == decltype(found){{3, 0}, {11, 1}, {25, 3}, {35, 4}});
}

}  // namespace
}  // namespace weft::daemon
