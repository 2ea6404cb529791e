#include "runners/supervisor/diagnosis/fingerprint.hpp"

#include <algorithm>
#include <utility>

#include "common/crypto.hpp"
#include "common/log_lines.hpp"
#include "runners/supervisor/diagnosis/wording.hpp"

namespace weft::supervisor {
namespace {

constexpr std::string_view kFingerprintVersion = "1:";
/// In a full fingerprint, one new line in 11,000 is taken for an old one.
constexpr size_t kHashBytes = 3;

// FNV-1a, since std::hash differs between platforms and these are stored.
uint32_t hash_of_shape(std::string_view line, bool failure) {
  uint32_t hash = 0x811C9DC5;
  for (const char letter : line_shape(line) + (failure ? "\n" : ""))
    hash = (hash ^ static_cast<uint8_t>(letter)) * 0x01000193;
  return (hash ^ (hash >> 24)) & 0xFFFFFF;
}

}  // namespace

Fingerprint::Fingerprint(std::string_view text) {
  if (!text.starts_with(kFingerprintVersion)) return;
  const std::string bytes = base64_decode(text.substr(kFingerprintVersion.size(), 4 * kMostLines)).value_or("");
  for (size_t at = 0; at + kHashBytes <= bytes.size(); at += kHashBytes) {
    uint32_t hash = 0;
    for (const char byte : bytes.substr(at, kHashBytes)) hash = hash << 8 | static_cast<uint8_t>(byte);
    ranks_.emplace(hash, 0);
  }
}

void Fingerprint::add_failure(std::string_view line) {
  if (failures_ < kMostLines / 2 && ranks_.emplace(hash_of_shape(line, true), 0).second) ++failures_;
}

bool Fingerprint::has_failure(std::string_view line) const {
  return !empty() && ranks_.contains(hash_of_shape(line, true));
}

// Alarming lines mislead the most. After them come those nearest the end, such as a clean-up that always runs.
void Fingerprint::add_lines(const std::vector<PlainLine>& lines) {
  size_t from_end = 0;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    const auto [entry, added] = ranks_.emplace(hash_of_shape(line->text, false), 0);
    if (added) entry->second = ++from_end + (is_alarming(line->text) ? 0 : lines.size());
  }
  keep_most_useful();
}

bool Fingerprint::has_line(std::string_view line) const {
  return !empty() && ranks_.contains(hash_of_shape(line, false));
}

void Fingerprint::keep_most_useful() {
  std::vector<std::pair<size_t, uint32_t>> by_rank;
  by_rank.reserve(ranks_.size());
  for (const auto& [hash, rank] : ranks_) by_rank.emplace_back(rank, hash);
  std::ranges::sort(by_rank);
  for (size_t at = kMostLines; at < by_rank.size(); ++at) ranks_.erase(by_rank[at].second);
}

std::string Fingerprint::text() const {
  if (empty()) return {};
  std::vector<uint32_t> hashes;
  hashes.reserve(ranks_.size());
  for (const auto& [hash, rank] : ranks_) hashes.push_back(hash);
  std::ranges::sort(hashes);
  std::string bytes;
  for (const uint32_t hash : hashes) {
    for (const int shift : {16, 8, 0}) bytes += static_cast<char>(hash >> shift);
  }
  return std::string(kFingerprintVersion) + base64_encode(bytes);
}

}  // namespace weft::supervisor
