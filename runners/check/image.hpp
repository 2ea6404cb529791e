#pragma once

#include "runners/check/linkage.hpp"

/// What the readers of the three formats share.
namespace weft::check {

/// Bytes of a header or a table.
struct Fields {
  std::string bytes;
  bool big_endian = false;

  uint64_t at(size_t offset, size_t width) const;
};

/// A file as its own tables address it. Every method throws InputError for what lies outside it.
class Image {
 public:
  explicit Image(cuda::BinaryFile& file) : file_(file) {}

  bool big_endian = false;

  uint64_t size() const { return file_.size(); }
  Fields read(uint64_t offset, uint64_t length);
  uint64_t number(uint64_t offset, size_t width) { return read(offset, width).at(0, width); }
  /// Up to its NUL.
  std::string text(uint64_t offset);

  /// Notes that these bytes of the file are loaded at that address.
  void map(uint64_t address, uint64_t offset, uint64_t length);
  uint64_t offset_of(uint64_t address) const;

  [[noreturn]] void refuse(std::string_view what) const { file_.refuse(what); }

 private:
  struct Segment {
    uint64_t address = 0;
    uint64_t offset = 0;
    uint64_t length = 0;
  };

  cuda::BinaryFile& file_;
  std::vector<Segment> segments_;
  size_t reads_ = 0;
  size_t text_bytes_ = 0;
};

Linkage read_elf_linkage(Image& image);
/// Nothing where `MZ` starts some other file.
std::vector<Linkage> read_pe_linkage(Image& image, cuda::BinaryFile& file);
std::vector<Linkage> read_mach_o_linkage(Image& image);
bool is_mach_o(std::string_view head);

}  // namespace weft::check
