#include "runners/check/image.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::check {
namespace {

// Tables can point at each other, and many entries at one long text. No linker's come near these.
constexpr size_t kMostReads = 100'000;
constexpr size_t kMostTextBytes = 1 << 20;
constexpr uint64_t kLongestRead = 16 << 20;
constexpr size_t kMostSegments = 1000;

}  // namespace

uint64_t Fields::at(size_t offset, size_t width) const {
  std::string field = bytes.substr(offset, width);
  if (big_endian) std::ranges::reverse(field);
  return cuda::little_endian(field, 0, width);
}

Fields Image::read(uint64_t offset, uint64_t length) {
  if (++reads_ > kMostReads || length > kLongestRead) refuse("its tables have no end");
  return {file_.read(offset, length), big_endian};
}

std::string Image::text(uint64_t offset) {
  constexpr uint64_t kPiece = 128;
  std::string text;
  while (text.find('\0') == std::string::npos) {
    const uint64_t at = offset + text.size();
    if (at >= size()) refuse(fmt::format("the name at offset {} lies past its end", offset));
    text_bytes_ += kPiece;
    if (text_bytes_ > kMostTextBytes) refuse("its names have no end");
    text += read(at, std::min(kPiece, size() - at)).bytes;
  }
  return text.substr(0, text.find('\0'));
}

void Image::map(uint64_t address, uint64_t offset, uint64_t length) {
  if (length == 0) return;
  if (offset > size() || length > size() - offset) refuse(fmt::format("the segment at offset {} ends past it", offset));
  if (segments_.size() == kMostSegments) refuse("its segments have no end");
  segments_.push_back({address, offset, length});
}

uint64_t Image::offset_of(uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (address >= segment.address && address - segment.address < segment.length)
      return segment.offset + (address - segment.address);
  }
  refuse(fmt::format("the address {:#x} is in none of its segments", address));
}

bool may_have_linkage(std::string_view head) {
  return head.starts_with("\177ELF") || head.starts_with("MZ") || is_mach_o(head);
}

std::vector<Linkage> read_linkage(cuda::BinaryFile& file) {
  const std::string head = file.read(0, std::min<uint64_t>(8, file.size()));
  Image image(file);
  if (head.starts_with("\177ELF")) return {read_elf_linkage(image)};
  if (head.starts_with("MZ")) return read_pe_linkage(image, file);
  if (is_mach_o(head)) return read_mach_o_linkage(image);
  return {};
}

}  // namespace weft::check
