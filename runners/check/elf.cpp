// Read through the program headers, as the loader does: a stripped file need not have sections.
#include <fmt/format.h>

#include <map>

#include "common/text.hpp"
#include "runners/check/image.hpp"

namespace weft::check {
namespace {

enum ElfSegment : uint64_t { kLoad = 1, kDynamic = 2, kInterpreter = 3 };
enum ElfTag : uint64_t {
  kEndOfTags = 0,
  kNeeded = 1,
  kHash = 4,
  kStrings = 5,
  kSymbols = 6,
  kSoname = 14,
  kRpath = 15,
  kRunpath = 29,
  kGnuHash = 0x6ffffef5,
  kSymbolVersions = 0x6ffffff0,
  kNeededVersions = 0x6ffffffe,
};
constexpr uint64_t kElfSharedObject = 3;
constexpr size_t kSymbolsShown = 3;

std::string elf_machine(uint64_t number) {
  static const std::map<uint64_t, std::string> names{{3, "i386"},    {21, "ppc64"},    {22, "s390"},  {40, "arm"},
                                                     {62, "x86_64"}, {183, "aarch64"}, {190, "cuda"}, {243, "riscv"}};
  return names.contains(number) ? names.at(number) : fmt::format("machine {}", number);
}

std::optional<DottedVersion> glibc_of(const std::string& version) {
  // What a file with packed relocations asks for.
  if (version == "GLIBC_ABI_DT_RELR") return DottedVersion{2, 36};
  return version.starts_with("GLIBC_") ? parse_dotted_version(version.substr(6)) : std::nullopt;
}

class ElfReader {
 public:
  explicit ElfReader(Image& image) : image_(image), word_(image.number(4, 1) == 1 ? 4 : 8) {
    image.big_endian = image.number(5, 1) == 2;
  }

  Linkage read() {
    const Fields header = image_.read(0, 40 + 3 * word_);
    linkage_.machine = elf_machine(header.at(18, 2));
    const uint64_t sections_at = header.at(24 + 2 * word_, word_);
    const uint64_t section_bytes = header.at(34 + 3 * word_, 2) * header.at(36 + 3 * word_, 2);
    // Linkers put this table last, so it is the first to go.
    if (sections_at > image_.size() || section_bytes > image_.size() - sections_at)
      image_.refuse("its section table ends past it");
    read_segments(header.at(24 + word_, word_), header.at(32 + 3 * word_, 2));
    read_names();
    if (tags_.contains(kNeededVersions)) read_glibc();
    linkage_.is_shared = header.at(16, 2) == kElfSharedObject && (!is_program_ || !linkage_.soname.empty());
    linkage_.is_shared = linkage_.is_shared && !tags_.empty();
    return linkage_;
  }

 private:
  void read_segments(uint64_t table_at, uint64_t count) {
    const uint64_t entry = word_ == 4 ? 32 : 56;
    for (uint64_t index = 0; index < count; ++index) {
      const Fields segment = image_.read(table_at + index * entry, entry);
      const uint64_t type = segment.at(0, 4);
      const uint64_t offset = segment.at(word_, word_);
      const uint64_t length = segment.at(4 * word_, word_);
      if (type == kLoad) image_.map(segment.at(2 * word_, word_), offset, length);
      if (type == kInterpreter) is_program_ = true;
      if (type == kDynamic) read_tags(offset, length);
    }
  }

  void read_tags(uint64_t offset, uint64_t length) {
    for (uint64_t at = 0; at + 2 * word_ <= length; at += 2 * word_) {
      const Fields tag = image_.read(offset + at, 2 * word_);
      if (tag.at(0, word_) == kEndOfTags) return;
      tags_.emplace(tag.at(0, word_), tag.at(word_, word_));
    }
  }

  uint64_t table(ElfTag tag) const {
    if (!tags_.contains(tag)) image_.refuse("its dynamic section lacks a table");
    return image_.offset_of(tags_.find(tag)->second);
  }

  std::string name_at(uint64_t index) { return image_.text(table(kStrings) + index); }

  void read_names() {
    for (const auto& [tag, value] : tags_) {
      if (tag == kNeeded) linkage_.needs.push_back(name_at(value));
      if (tag == kSoname) linkage_.soname = name_at(value);
      if (tag != kRpath && tag != kRunpath) continue;
      const std::string list = name_at(value);
      if (list.empty()) continue;
      for (std::string& path : split(list, ':')) linkage_.run_paths.push_back(std::move(path));
    }
  }

  // A chain of libraries, each with a chain of the versions that are wanted of it.
  void read_glibc() {
    std::map<uint64_t, DottedVersion> versions;
    for (uint64_t library = table(kNeededVersions), step = 1; step != 0; library += step) {
      const Fields wanted = image_.read(library, 16);
      uint64_t at = library + wanted.at(8, 4);
      for (uint64_t left = wanted.at(2, 2); left > 0; --left) {
        const Fields version = image_.read(at, 16);
        if (const auto glibc = glibc_of(name_at(version.at(8, 4)))) {
          versions[version.at(6, 2)] = *glibc;
          linkage_.glibc = std::max(linkage_.glibc, *glibc);
        }
        at += version.at(12, 4);
      }
      step = wanted.at(12, 4);
    }
    std::erase_if(versions, [&](const auto& version) { return version.second != linkage_.glibc; });
    if (tags_.contains(kSymbolVersions)) name_glibc_symbols(versions);
  }

  void name_glibc_symbols(const std::map<uint64_t, DottedVersion>& newest) {
    const ElfTag hash = tags_.contains(kHash) ? kHash : kGnuHash;
    if (!tags_.contains(hash)) return;
    // The older table has the count of all symbols there, and GNU's that of the undefined ones, which come first.
    const uint64_t count = image_.number(table(hash) + 4, 4);
    const Fields versions = image_.read(table(kSymbolVersions), 2 * count);
    for (uint64_t index = 0; index < count && linkage_.glibc_symbols.size() < kSymbolsShown; ++index) {
      if (!newest.contains(versions.at(2 * index, 2))) continue;
      linkage_.glibc_symbols.push_back(name_at(image_.number(table(kSymbols) + index * (8 + 2 * word_), 4)));
    }
  }

  Image& image_;
  const size_t word_;
  std::multimap<uint64_t, uint64_t> tags_;
  bool is_program_ = false;
  Linkage linkage_{.format = Format::elf};
};

}  // namespace

Linkage read_elf_linkage(Image& image) { return ElfReader(image).read(); }

}  // namespace weft::check
