#pragma once

#include <string>
#include <vector>

#include "common/check_rules.hpp"
#include "common/cuda/binary_file.hpp"

namespace weft::check {

enum class Format { elf, pe, mach_o };

/// What a loader reads of a program or library.
struct Linkage {
  Format format = Format::elf;
  std::string machine;
  bool is_shared = false;  ///< a library or a module
  std::string soname;      ///< or its install name
  std::vector<std::string> needs;
  std::vector<std::string> run_paths;
  DottedVersion glibc;                     ///< the newest version that it needs; empty for none
  std::vector<std::string> glibc_symbols;  ///< some that have this version
};

/// Whether a file that starts with these bytes may be ELF, PE or Mach-O.
bool may_have_linkage(std::string_view head);

/// One for each machine of a universal Mach-O file, and none for a file of another kind.
/// Throws InputError for one that is cut short or corrupt.
std::vector<Linkage> read_linkage(cuda::BinaryFile& file);

}  // namespace weft::check
