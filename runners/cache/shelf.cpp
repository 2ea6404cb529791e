#include "runners/cache/shelf.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <utility>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::cache {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostNoteBytes = 64 << 20;
// A slow store must not fill the runner's memory with results that wait for it.
constexpr size_t kMostBytesOnTheirWay = size_t{1} << 30;

// A change to the format of a kind of value gets a new number here.
std::string key_of(std::string_view kind, const std::string& name) {
  return sha256_hex(fmt::format("1 {} {}", kind, name));
}

std::string compressed(const std::string& bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1);
  frame.resize(ZSTD_isError(size) == 0 ? size : 0);
  return frame;
}

std::optional<Note> decode_note(const std::string& frame) try {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kMostNoteBytes) return std::nullopt;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != size) return std::nullopt;
  auto note = launcher::unpack<Note>(bytes);
  return note.files.size() == note.file_digests.size() ? std::optional(std::move(note)) : std::nullopt;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace

bool Shelf::guarded(const std::function<void()>& call) {
  std::unique_lock lock(mutex_);
  if (Clock::now() < away_until_) return false;
  lock.unlock();
  try {
    call();
    return true;
  } catch (const std::exception& error) {
    lock.lock();
    if (Clock::now() < away_until_) return false;
    pause_ = std::clamp<Clock::duration>(2 * pause_, 5s, 5min);
    away_until_ = Clock::now() + pause_;
    if (!std::exchange(warned_, true))
      warn_("the compile store failed, so some compiles went without it: " + display_text(error.what()));
    return false;
  }
}

void Shelf::close() {
  {
    const std::lock_guard lock(mutex_);
    away_until_ = Clock::time_point::max();
  }
  store_.interrupt();
}

std::optional<Note> Shelf::note(const std::string& name) {
  Store::Answer answer;
  guarded([&] { answer = store_.fetch(key_of("note", name), Store::kNobody); });
  return answer.status == Store::Status::found ? decode_note(answer.bytes) : std::nullopt;
}

void Shelf::put_note(const std::string& name, const Note& note) {
  guarded([&] { store_.put(key_of("note", name), compressed(launcher::pack(note)), false); });
}

std::string Shelf::word(const std::string& name) {
  std::string word;
  guarded([&] { word = store_.fetch(key_of("word", name), Store::kNobody).bytes; });
  return word;
}

void Shelf::put_word(const std::string& name, const std::string& word) {
  guarded([&] { store_.put(key_of("word", name), word, false); });
}

// A result is "MILLISECONDS BYTES_OF_MEMORY\n", then ccache's bytes.
Store::Status Shelf::fetch(const std::string& key, Store::Holder holder, Compiled& found) {
  Store::Answer answer;
  guarded([&] { answer = store_.fetch(key_of("result", key), holder); });
  if (answer.status != Store::Status::found) return answer.status;
  const size_t line_end = answer.bytes.find('\n');
  const Words costs = line_end < 64 ? split(std::string_view(answer.bytes).substr(0, line_end), ' ') : Words();
  if (costs.size() != 2) return Store::Status::missing;
  answer.bytes.erase(0, line_end + 1);
  const auto amount = [](const std::string& text, int64_t most) {
    return std::clamp<int64_t>(parse_integer(text).value_or(0), 0, most);
  };
  found = {to_seconds(Duration(amount(costs[0], INT32_MAX))), amount(costs[1], int64_t{1} << 42),
           std::move(answer.bytes)};
  return Store::Status::found;
}

bool Shelf::put(const std::string& key, const Compiled& compiled) {
  const size_t size = compiled.bytes.size();
  bool stored = false;
  if (bytes_on_their_way_.fetch_add(size) < kMostBytesOnTheirWay) {
    const std::string costs = fmt::format("{} {}\n", from_seconds(compiled.seconds).count(), compiled.memory);
    guarded([&] { stored = store_.put(key_of("result", key), costs + compiled.bytes, true); });
  }
  bytes_on_their_way_ -= size;
  return stored;
}

void Shelf::renew(const std::string& key, Store::Holder holder) {
  guarded([&] { store_.renew(key_of("result", key), holder); });
}

void Shelf::release(const std::string& key, Store::Holder holder) {
  guarded([&] { store_.release(key_of("result", key), holder); });
}

}  // namespace weft::cache
