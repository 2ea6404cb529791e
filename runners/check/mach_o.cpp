#include <fmt/format.h>

#include <map>

#include "runners/check/image.hpp"

namespace weft::check {
namespace {

constexpr uint64_t kMachO32 = 0xFEEDFACE;
constexpr uint64_t kMachO64 = 0xFEEDFACF;
constexpr uint64_t kUniversal32 = 0xCAFEBABE;
constexpr uint64_t kUniversal64 = 0xCAFEBABF;
// A Java class starts as a universal file does, and has its version, from 45 on, in place of their count.
constexpr uint64_t kFirstJavaVersion = 45;
constexpr uint64_t kMachODylib = 6;
constexpr uint64_t kMachOBundle = 8;

enum LoadCommand : uint64_t {
  kSegment32 = 0x1,
  kLoadDylib = 0xC,
  kOwnName = 0xD,
  kSegment64 = 0x19,
  kLoadLazily = 0x20,
  kLoadWeakly = 0x80000018,
  kRunPath = 0x8000001C,
  kReexport = 0x8000001F,
  kLoadUpward = 0x80000023,
};

std::string mach_o_machine(uint64_t number) {
  static const std::map<uint64_t, std::string> names{{7, "i386"}, {0x1000007, "x86_64"}, {0x100000C, "arm64"}};
  return names.contains(number) ? names.at(number) : fmt::format("machine {}", number);
}

void read_load_command(Image& image, uint64_t start, uint64_t at, Linkage& linkage) {
  const auto name = [&] { return image.text(at + image.number(at + 8, 4)); };
  switch (image.number(at, 4)) {
    case kSegment32: image.map(0, start + image.number(at + 32, 4), image.number(at + 36, 4)); break;
    case kSegment64: image.map(0, start + image.number(at + 40, 8), image.number(at + 48, 8)); break;
    case kOwnName: linkage.soname = name(); break;
    case kRunPath: linkage.run_paths.push_back(name()); break;
    case kLoadDylib:
    case kLoadLazily:
    case kLoadWeakly:
    case kReexport:
    case kLoadUpward: linkage.needs.push_back(name()); break;
    default: break;
  }
}

// Nothing for a slice that is a static library.
std::optional<Linkage> read_slice(Image& image, uint64_t start) {
  image.big_endian = image.number(start, 1) == 0xFE;
  const Fields header = image.read(start, 28);
  if (header.bytes.starts_with("!<arch>\n")) return std::nullopt;
  if (header.at(0, 4) != kMachO32 && header.at(0, 4) != kMachO64)
    image.refuse(fmt::format("no Mach-O file starts at offset {}", start));
  Linkage linkage{.format = Format::mach_o,
                  .machine = mach_o_machine(header.at(4, 4)),
                  .is_shared = header.at(12, 4) == kMachODylib || header.at(12, 4) == kMachOBundle};
  uint64_t at = start + (header.at(0, 4) == kMachO64 ? 32 : 28);
  for (uint64_t left = header.at(16, 4); left > 0; --left) {
    read_load_command(image, start, at, linkage);
    const uint64_t length = image.number(at + 4, 4);
    if (length < 8) image.refuse(fmt::format("the load command at offset {} has no length", at));
    at += length;
  }
  return linkage;
}

std::vector<uint64_t> slice_offsets(Image& image) {
  image.big_endian = true;
  const uint64_t magic = image.number(0, 4);
  if (magic != kUniversal32 && magic != kUniversal64) return {0};
  const size_t word = magic == kUniversal64 ? 8 : 4;
  const uint64_t entry = magic == kUniversal64 ? 32 : 20;
  std::vector<uint64_t> offsets;
  for (uint64_t index = 0; index < image.number(4, 4); ++index) {
    const Fields slice = image.read(8 + index * entry, entry);
    offsets.push_back(slice.at(8, word));
    image.map(0, offsets.back(), slice.at(8 + word, word));
  }
  return offsets;
}

}  // namespace

bool is_mach_o(std::string_view head) {
  if (head.size() < 8) return false;
  const Fields big{std::string(head.substr(0, 8)), true};
  if (big.at(0, 4) == kUniversal32 || big.at(0, 4) == kUniversal64) return big.at(4, 4) < kFirstJavaVersion;
  const auto is_thin = [](uint64_t magic) { return magic == kMachO32 || magic == kMachO64; };
  return is_thin(big.at(0, 4)) || is_thin(cuda::little_endian(head, 0, 4));
}

std::vector<Linkage> read_mach_o_linkage(Image& image) {
  std::vector<Linkage> slices;
  for (const uint64_t start : slice_offsets(image)) {
    if (auto slice = read_slice(image, start)) slices.push_back(std::move(*slice));
  }
  return slices;
}

}  // namespace weft::check
