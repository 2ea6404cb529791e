#include "runners/supervisor/diagnosis/literals.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <tuple>

#include "common/text.hpp"

namespace weft::supervisor {
namespace {

static_assert(std::endian::native == std::endian::little);

// The five bytes at `at`, with the bit that tells letter case set. Eight bytes must be readable.
inline uint64_t window_at(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return (word | 0x2020202020) << 24;
}

uint64_t window_near_end(std::string_view text, size_t at) {
  char padded[8] = {};
  text.copy(padded, Literals::kShortest, at);
  return window_at(padded);
}

// A log has most of a message's words, but seldom two of them side by side.
int rarity(std::string_view window) {
  const auto is_rare = [](char letter) { return std::string_view("etaoinsrlcdu /").find(letter) == std::string::npos; };
  const bool joins_words = window.substr(1, window.size() - 2).find_first_of(" :") != std::string_view::npos;
  return (joins_words ? 3 : 0) + static_cast<int>(std::ranges::count_if(window, is_rare));
}

// Where the `count` consecutive windows of `text` start that are least likely in a build's log.
size_t rarest_part(std::string_view text, size_t count) {
  std::vector<int> scores;
  for (size_t at = 0; at + Literals::kShortest <= std::min<size_t>(text.size(), 64); ++at)
    scores.push_back(rarity(text.substr(at, Literals::kShortest)));
  size_t best = 0;
  int best_score = -1;
  for (size_t at = 0; at + count <= scores.size(); ++at) {
    const int score = std::reduce(&scores[at], &scores[at] + count);
    if (score > best_score) std::tie(best, best_score) = std::pair(at, score);
  }
  return best;
}

}  // namespace

Literals::Literals(std::vector<std::string> strings, bool ignore_case)
    : strings_(std::move(strings)), ignore_case_(ignore_case) {
  for (auto& text : strings_) {
    if (ignore_case) text = lower(text);
    stride_ = std::min(stride_, text.size() - kShortest + 1);
  }
  const int bits = std::min(17, static_cast<int>(std::bit_width(strings_.size() * stride_)) + 7);
  shift_ = 64 - bits;
  slots_.resize(size_t{1} << bits);
  used_.resize(slots_.size());
  for (uint32_t index = 0; index < strings_.size(); ++index) {
    const size_t first = rarest_part(strings_[index], stride_);
    for (auto offset = static_cast<uint32_t>(first); offset < first + stride_; ++offset) {
      const uint64_t bytes = window_near_end(strings_[index], offset);
      windows_.push_back({bytes, index, offset, slots_[slot(bytes)]});
      slots_[slot(bytes)] = static_cast<uint32_t>(windows_.size());
      used_[slot(bytes)] = 1;
    }
  }
}

inline size_t Literals::slot(uint64_t bytes) const { return (bytes * 0x9E3779B97F4A7C15) >> shift_; }

bool Literals::occurs(const Window& window, std::string_view text, size_t at) const {
  const std::string& wanted = strings_[window.index];
  if (at < window.offset) return false;
  const std::string_view found = text.substr(at - window.offset, wanted.size());
  if (!ignore_case_) return found == wanted;
  return std::ranges::equal(
      found, wanted, [](char seen, char small) { return (seen >= 'A' && seen <= 'Z' ? seen + 32 : seen) == small; });
}

// Calls `found` with each hit until it returns true, and returns the position of that window.
template <typename Found>
size_t Literals::scan(std::string_view text, Found found) const {
  const auto stops_at = [&](size_t at, uint64_t bytes) {
    for (uint32_t link = slots_[slot(bytes)]; link != 0; link = windows_[link - 1].next) {
      const Window& window = windows_[link - 1];
      if (window.bytes == bytes && occurs(window, text, at) && found(Hit{window.index, at - window.offset}))
        return true;
    }
    return false;
  };
  const size_t stride = stride_;
  const uint8_t* const used = used_.data();
  const char* const data = text.data();
  size_t at = 0;
  // Four lookups to one branch.
  for (; at + 3 * stride + 8 <= text.size(); at += 4 * stride) {
    const auto is_used = [&](size_t step) { return used[slot(window_at(data + at + step * stride))]; };
    unsigned candidates = is_used(0) + 2 * is_used(1) + 4 * is_used(2) + 8 * is_used(3);
    for (; candidates != 0; candidates &= candidates - 1) {
      const size_t here = at + std::countr_zero(candidates) * stride;
      if (stops_at(here, window_at(data + here))) return here;
    }
  }
  for (; at + kShortest <= text.size(); at += stride) {
    if (stops_at(at, window_near_end(text, at))) return at;
  }
  return std::string_view::npos;
}

void Literals::find_all(std::string_view text, std::vector<Hit>& hits) const {
  scan(text, [&](const Hit& hit) {
    hits.push_back(hit);
    return false;
  });
}

size_t Literals::find_first(std::string_view text) const {
  return scan(text, [](const Hit& /*hit*/) { return true; });
}

}  // namespace weft::supervisor
