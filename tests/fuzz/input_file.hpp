#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "tests/fuzz/target.hpp"

/// The path of a file in memory that holds these bytes, until the next call.
inline std::string input_file(std::string_view input) {
  static const int memory = memfd_create("input", 0);
  const auto size = static_cast<ssize_t>(input.size());
  require(ftruncate(memory, size) == 0 && pwrite(memory, input.data(), input.size(), 0) == size, "the input is stored");
  return "/proc/self/fd/" + std::to_string(memory);
}
