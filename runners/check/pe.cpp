#include <fmt/format.h>

#include <map>

#include "runners/check/image.hpp"

namespace weft::check {
namespace {

constexpr uint64_t kPeSignature = 0x4550;
constexpr uint64_t kPeIsDll = 0x2000;
constexpr uint64_t kPe32Plus = 0x20B;

/// A list of the DLLs that a file imports from, which ends at an entry with no name.
struct ImportTable {
  uint64_t directory;
  uint64_t entry_bytes;
  uint64_t name_at;
};
constexpr ImportTable kImports{1, 20, 12};
constexpr ImportTable kDelayedImports{13, 32, 4};

std::string pe_machine(uint64_t number) {
  static const std::map<uint64_t, std::string> names{{0x14C, "i386"}, {0x8664, "x86_64"}, {0xAA64, "aarch64"}};
  return names.contains(number) ? names.at(number) : fmt::format("machine {}", number);
}

}  // namespace

std::vector<Linkage> read_pe_linkage(Image& image, cuda::BinaryFile& file) {
  const uint64_t signature_at = image.size() < 64 ? image.size() : image.number(0x3C, 4);
  if (signature_at + 4 > image.size() || image.number(signature_at, 4) != kPeSignature) return {};
  const Fields header = image.read(signature_at + 4, 20);
  Linkage linkage{
      .format = Format::pe, .machine = pe_machine(header.at(0, 2)), .is_shared = (header.at(18, 2) & kPeIsDll) != 0};
  for (const cuda::Section& section : file.sections()) {
    if (section.stored) image.map(section.address, section.offset, section.size);
  }
  const uint64_t optional_header = signature_at + 24;
  const uint64_t directories = optional_header + (image.number(optional_header, 2) == kPe32Plus ? 112 : 96);
  for (const ImportTable& table : {kImports, kDelayedImports}) {
    if (table.directory >= image.number(directories - 4, 4)) continue;
    const uint64_t address = image.number(directories + 8 * table.directory, 4);
    if (address == 0) continue;
    for (uint64_t at = image.offset_of(address);; at += table.entry_bytes) {
      const uint64_t name = image.number(at + table.name_at, 4);
      if (name == 0) break;
      linkage.needs.push_back(image.text(image.offset_of(name)));
    }
  }
  return {linkage};
}

}  // namespace weft::check
