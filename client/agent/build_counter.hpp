#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::client::agent {

/// Reads how far a build has come from the end of its output: ninja's and Bazel's [9/26], or make's [ 35%].
class BuildCounter {
 public:
  void see(std::string_view bytes);
  /// Between 0 and 1. Nothing where the last counter shows no start, or the end.
  std::optional<double> share_done() const;

 private:
  std::string tail_;
};

}  // namespace weft::client::agent
