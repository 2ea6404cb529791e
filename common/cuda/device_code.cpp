#include "common/cuda/device_code.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::cuda {
namespace {

// NVIDIA does not document this layout. It is what nvcc 12.4 to 13.2 write.
constexpr uint64_t kFatbinMagic = 0xBA55ED50;
constexpr uint64_t kFatbinHeader = 16;
constexpr uint64_t kEntryHeader = 48;
constexpr uint64_t kOnlyThisArch = 0x100000;
constexpr uint64_t kThisFamily = 0x200000;

// PE cuts section names to eight characters.
bool holds_fatbins(const Section& section) {
  return section.stored && (section.name == ".nv_fatbin" || section.name == "__nv_relfatbin" ||
                            section.name == ".nv_fatb" || section.name == "__nv_rel");
}

std::optional<Target> entry_target(std::string_view header) {
  const uint64_t kind = little_endian(header, 0, 2);
  const uint64_t number = little_endian(header, 28, 4);
  const uint64_t flags = little_endian(header, 40, 8);
  if ((kind != 1 && kind != 2 && kind != 8) || number < 10 || number > 999) return std::nullopt;
  Target target{{static_cast<int>(number)}, Code::lto};
  if (kind == 1) target.code = Code::ptx;
  if (kind == 2) target.code = Code::cubin;
  if ((flags & kThisFamily) != 0) target.arch.suffix = 'f';
  if ((flags & kOnlyThisArch) != 0) target.arch.suffix = 'a';
  return target;
}

TargetBytes read_entries(BinaryFile& file, uint64_t at, uint64_t end) {
  TargetBytes bytes;
  while (at < end) {
    const std::string header = file.read(at, kEntryHeader);
    const uint64_t header_size = little_endian(header, 4, 4);
    const uint64_t stored = little_endian(header, 8, 8);
    if (header_size < kEntryHeader || header_size > end - at || stored > end - at - header_size) {
      file.refuse(fmt::format("the device code at offset {} does not fit in its fatbin", at));
    }
    if (const auto target = entry_target(header)) bytes[*target] += static_cast<int64_t>(header_size + stored);
    at += header_size + stored;
  }
  return bytes;
}

void read_fatbins(BinaryFile& file, const Section& section, DeviceCode& code) {
  constexpr uint64_t kWindow = 4096;
  const uint64_t end = section.offset + section.size;
  for (uint64_t at = section.offset; at < end;) {
    const std::string window = file.read(at, std::min(kWindow, end - at));
    // Linkers pad between fatbins with zeros.
    if (const size_t padding = std::min(window.find_first_not_of('\0'), window.size()); padding > 0) {
      at += padding;
      continue;
    }
    if (window.size() < kFatbinHeader || little_endian(window, 0, 4) != kFatbinMagic) {
      file.refuse(fmt::format("no fatbin starts at offset {}", at));
    }
    const uint64_t header_size = little_endian(window, 6, 2);
    const uint64_t size = little_endian(window, 8, 8);
    if (header_size < kFatbinHeader || header_size > end - at || size > end - at - header_size) {
      file.refuse(fmt::format("the fatbin at offset {} does not fit in its section", at));
    }
    code.fatbins.push_back(read_entries(file, at + header_size, at + header_size + size));
    at += header_size + size;
  }
}

}  // namespace

TargetBytes DeviceCode::total() const {
  TargetBytes sum;
  for (const auto& fatbin : fatbins) {
    for (const auto& [target, bytes] : fatbin) sum[target] += bytes;
  }
  return sum;
}

DeviceCode read_device_code(BinaryFile& file) {
  DeviceCode code;
  // `nvcc -fatbin` writes the section's bytes with nothing around them.
  const bool bare = file.size() >= 4 && little_endian(file.read(0, 4), 0, 4) == kFatbinMagic;
  for (const auto& section : bare ? std::vector{Section{".nv_fatbin", 0, file.size()}} : file.sections()) {
    if (!holds_fatbins(section)) continue;
    code.section_bytes += static_cast<int64_t>(section.size);
    // Sections never overlap; ones that did could make a small file take hours.
    if (static_cast<uint64_t>(code.section_bytes) > file.size()) file.refuse("its sections overlap");
    read_fatbins(file, section, code);
  }
  return code;
}

Targets targets_of(const TargetBytes& bytes) {
  Targets targets;
  for (const auto& [target, size] : bytes) targets.insert(target);
  return targets;
}

}  // namespace weft::cuda
