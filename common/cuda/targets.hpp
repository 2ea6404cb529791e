#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// CUDA architectures, and the ways that build tools spell lists of them.
namespace weft::cuda {

struct Arch {
  int number = 0;   ///< 86 for compute capability 8.6
  char suffix = 0;  ///< 'a': that capability only; 'f': its family
  auto operator<=>(const Arch&) const = default;
};

enum class Code { cubin, ptx, lto };

/// One kind of device code for one architecture.
struct Target {
  Arch arch;
  Code code = Code::cubin;
  auto operator<=>(const Target&) const = default;
};

using Targets = std::set<Target>;

std::string to_string(Arch arch);             ///< 90a
std::string capability(Arch arch);            ///< 9.0a
std::string to_string(const Target& target);  ///< sm_90a, compute_90a or lto_90a

/// Any well-formed name, known to weft or not: a newer nvcc may have written it.
std::optional<Arch> parse_arch(std::string_view text);
std::optional<Target> parse_target(std::string_view text);

/// A toolkit's version as major * 100 + minor. Throws InputError.
int parse_toolkit(std::string_view text);
/// Why that toolkit cannot build the architecture; empty if it can.
std::string toolkit_objection(Arch arch, int toolkit);
/// The toolkits that build every one of them, in words: "CUDA 11.8 to 12.9".
std::string toolkits_for(const Targets& targets);
/// One for each architecture that weft does not know.
std::vector<std::string> unknown_arch_warnings(const Targets& targets);

struct ArchList {
  Targets targets;
  /// The virtual architecture that a cubin is made from, where it is not its own.
  std::map<Arch, Arch> made_from;
  /// Written as numbers alone, such as "80,90", which may mean "whatever there is for these".
  bool bare = false;
  /// Written as sm_80 and the like. CMake's and PyTorch's spellings have no word for LTO IR.
  bool names_code = false;
};

/// Reads CMake (80-real;90), PyTorch (8.0;9.0+PTX), nvcc (-gencode ..., -arch=) and sm_52:compute_70:lto_90a lists.
/// `all` and `all-major` need the toolkit. An unknown number of an old generation is refused unless `also` has it.
ArchList parse_arch_list(std::string_view text, std::optional<int> toolkit = {}, const Targets& also = {});

/// CMake and PyTorch cannot spell LTO IR or `made_from`; PyTorch also builds a cubin wherever there is PTX.
std::string cmake_list(const Targets& targets);
std::string torch_list(const Targets& targets);
std::string gencode_list(const ArchList& list);
std::string wrapper_list(const Targets& targets);

}  // namespace weft::cuda
