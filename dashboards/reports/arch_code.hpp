#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/edge.hpp"

namespace weft::reports {

/// How the code of a build's architectures differs, source by source. `__CUDA_ARCH__` can make them different programs.
class CodeDifferences {
 public:
  struct Loss {
    cuda::Shortfall shortfall;         ///< of all sources together
    std::vector<std::string> sources;  ///< those with further traps first
  };

  CodeDifferences() = default;
  explicit CodeDifferences(const std::vector<Edge>& sources);

  /// What the code of `arch` has lost against that of `other`.
  const Loss& loss(cuda::Arch arch, cuda::Arch other) const;
  /// "in gemm.cu, compute_75 has 64 more traps than compute_80 and lacks its mma.sync". Empty where it has lost
  /// nothing.
  std::string describe(cuda::Arch arch, cuda::Arch other) const;

 private:
  void add(const std::string& source, const cuda::FrontEnd& front, const cuda::FrontEnd& other);

  std::map<std::pair<cuda::Arch, cuda::Arch>, Loss> losses_;
};

/// "a.cu", or "a.cu and 2 others".
std::string first_and_others(const std::vector<std::string>& names);

}  // namespace weft::reports
