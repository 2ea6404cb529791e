#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <string>
#include <vector>

namespace weft::cuda {

/// How often some PTX has each instruction that decides whether its kernels work, and how fast. Empty where it was not
/// read.
using Instructions = std::map<std::string, int64_t>;

Instructions count_instructions(std::istream& ptx);

/// What one architecture's PTX of a source has lost against another's.
struct Shortfall {
  int64_t traps = 0;  ///< further ones
  std::vector<std::string> lacks;

  bool empty() const { return traps == 0 && lacks.empty(); }
};

Shortfall shortfall(const Instructions& code, const Instructions& other);

}  // namespace weft::cuda
